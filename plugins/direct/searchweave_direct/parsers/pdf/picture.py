"""One page of a PDF as a picture."""

from __future__ import annotations

import pypdfium2 as pdfium  # type: ignore[import-untyped]

from searchweave_direct.parsers import Document, UnreadableError
from searchweave_direct.parsers.pictures import MAX_DECODED_BYTES, MAX_SIDE, with_picture


def with_drawn_page(document: Document, page: pdfium.PdfPage) -> Document:
    for image in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]):
        width, height = image.get_px_size()
        pixels = width * height
        # Asking for the depth starts the decoder, so it is done only where the depth decides.
        is_near = MAX_DECODED_BYTES / 4 < pixels <= 8 * MAX_DECODED_BYTES
        if pixels * (image.get_metadata().bits_per_pixel if is_near else 1) > 8 * MAX_DECODED_BYTES:
            raise UnreadableError(
                f"it has a picture of {width:,} by {height:,} pixels, too large for the parser's memory"
            )
    if not all(page.get_size()):
        raise UnreadableError("that page has no area to show")
    # The size is rounded up, so the scale must stay just short.
    scale = (MAX_SIDE - 0.01) / max(page.get_size())
    return with_picture(document, page.render(scale).to_pil().convert("RGB"))
