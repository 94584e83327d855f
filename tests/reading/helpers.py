from standins import Reply


def filler(paragraphs):
    return "".join(
        f"<p>In year {year} the miller dressed the stones, and wrote it down.</p>" for year in range(paragraphs)
    )


def page(title, body="", links=(), head=""):
    """`links` are addresses, or pairs of an address and a label."""
    pairs = [link if isinstance(link, tuple) else (link, "More") for link in links]
    anchors = "".join(f'<li><a href="{href}">{label}</a></li>' for href, label in pairs)
    main = f"<main><h1>{title}</h1>{filler(3)}{body}<ul>{anchors}</ul></main>"
    return f"<!doctype html><html><head><title>{title}</title>{head}</head><body>{main}</body></html>"


def redirect(to):
    return Reply(status=302, headers={"Location": to})
