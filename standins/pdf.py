"""Small PDFs, written operator by operator. A page is 600 by 800 points, and y counts from its bottom."""

_FONTS = "/F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>"
_FONTS += "/C<</Type/Font/Subtype/Type1/BaseFont/Courier>>"
# A grey picture that covers the page.
SCAN = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID C0> EI Q "


def pdf(*pages, catalog="", first_page="", fonts="", resources="", others=()):
    """Each page is a content stream, and object 4, 6, 8 and so on. The others are numbered from 100.

    The reader has to rebuild the cross-references.
    """
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    shared = f"/MediaBox[0 0 600 800]/Resources<</Font<<{_FONTS}{fonts}>>{resources}>>"
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{catalog}>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]{shared}>>",
        "<</Title(Tide tables)>>",
    ]
    for index, page in enumerate(pages):
        objects.append(f"<</Type/Page/Parent 2 0 R/Contents {len(objects) + 2} 0 R{'' if index else first_page}>>")
        objects.append(stream(page))
    numbered = [*enumerate(objects, 1), *enumerate(others, 100)]
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in numbered)
    return f"%PDF-1.5\n{body}trailer\n<</Root 1 0 R/Info 3 0 R>>\n%%EOF".encode("cp1252")


def stream(content, entries=""):
    return f"<<{entries}/Length {len(content)}>>\nstream\n{content}\nendstream"


def text(lines, x=50, y=700, size=12, font="F"):
    """The font F is Helvetica, and C is Courier."""
    shown = lines.replace("\n", ") Tj T* (")
    return f"BT /{font} {size} Tf {size * 7 / 6:.1f} TL {x} {y} Td ({shown}) Tj ET "


def table(rows, xs=(50, 200, 300, 400), top=700, step=20):
    """The text of the cells, with no lines."""
    return "".join(
        text(cell, x, top - step * number, 10)
        for number, row in enumerate(rows)
        for x, cell in zip(xs, row, strict=False)
        if cell
    )


def line(x0, y0, x1, y1):
    return f"0.5 w {x0} {y0} m {x1} {y1} l S "
