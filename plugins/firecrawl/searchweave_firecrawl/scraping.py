"""Asking for a page's text, and reading what Firecrawl says about it."""

from typing import Any

SCRAPE_TIMEOUT_S = 20


def scrape_options(fresh: bool, pdf_pages: int) -> dict[str, Any]:
    """Any address may turn out to be a PDF, of which each page costs a credit, so there is always a limit."""
    options = {
        "formats": ["markdown"],
        "timeout": SCRAPE_TIMEOUT_S * 1000,
        "skipTlsVerification": False,  # Firecrawl skips it unless told not to.
        "parsers": [{"type": "pdf", "maxPages": pdf_pages}],
    }
    return options | ({"maxAge": 0} if fresh else {})


def credits_for(page: object) -> int:
    match page:
        case {"metadata": {"creditsUsed": int(credits)}} | {"metadata": {"numPages": int(credits)}} if credits > 0:
            return credits
    return 1


def failed_status(page: object) -> int | None:
    """The site's status, if it is an error. Firecrawl returns the error page as a success, and bills it."""
    match page:
        case {"metadata": {"statusCode": int(status)}} if status >= 400:
            return status
    return None


def unread_pdf(page: object) -> tuple[int, int] | None:
    """How many pages were read and how many there are, of a PDF that was not read to its end."""
    match page:
        case {"metadata": {"numPages": int(read), "totalPages": int(total)}} if total > read:
            return read, total
    return None


def pdf_note(page: object) -> str | None:
    if not (unread := unread_pdf(page)):
        return None
    read, total = unread
    part = "page" if read == 1 else f"{read} pages"
    return f"it read only the first {part} of a PDF of {total}, since each costs a credit"
