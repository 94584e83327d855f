import base64
import io
import random
import struct
import zlib

import pytest
from PIL import Image

from searchweave_direct.parsers import Download, UnreadableError
from searchweave_direct.parsers.formats import read
from standins.pdf import pdf, stream, text

RED, WHITE = (255, 0, 0), (255, 255, 255)


def file(image, kind="PNG", **options):
    image.save(saved := io.BytesIO(), kind, **options)
    return saved.getvalue()


def shown(body, page=1):
    """The document, and its picture as a client decodes it."""
    document = read(Download("https://h.example/file", "text/plain", body, image_page=page))
    picture = Image.open(io.BytesIO(base64.b64decode(document.image_data)))
    assert document.image_type == Image.MIME[picture.format] in ("image/png", "image/jpeg")
    assert max(picture.size) <= 1568 and len(document.image_data) <= 1_000_000
    return document, picture.convert("RGB")


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "GIF", "TIFF"])
def test_a_file_is_known_by_its_bytes_and_never_enlarged(kind):
    _, picture = shown(file(Image.new("RGB", (40, 30), RED), kind))
    assert (picture.size, picture.getpixel((5, 5))) == ((40, 30), pytest.approx(RED, abs=5))


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "TIFF"])
def test_a_photograph_is_turned_as_its_camera_says(kind):
    lying, exif = Image.new("RGB", (60, 20), WHITE), Image.Exif()
    lying.paste(RED, (0, 0, 20, 20))
    exif[0x0112] = 6
    _, picture = shown(file(lying, kind, exif=exif))
    assert (picture.size, picture.getpixel((10, 5))) == ((20, 60), pytest.approx(RED, abs=20))
    assert not picture.getexif()


@pytest.mark.parametrize(
    ("image", "kind", "options", "colour"),
    [
        (Image.new("RGBA", (9, 9)), "PNG", {}, WHITE),
        (Image.new("LA", (9, 9)), "PNG", {}, WHITE),
        (Image.new("P", (9, 9)), "GIF", {"transparency": 0}, WHITE),
        (Image.new("CMYK", (9, 9), (0, 255, 255, 0)), "JPEG", {}, RED),
        (Image.new("I;16", (9, 9), 128 * 257), "PNG", {}, (128, 128, 128)),
        (Image.new("1", (9, 9), 1), "TIFF", {"compression": "group4"}, WHITE),
    ],
)
def test_colours_are_those_that_a_viewer_shows(image, kind, options, colour):
    assert shown(file(image, kind, **options))[1].getpixel((4, 4)) == pytest.approx(colour, abs=5)


def test_even_noise_fits_the_limits():
    noise = Image.frombytes("L", (1700, 1600), random.Random(1).randbytes(1700 * 1600))
    assert shown(file(noise, "TIFF"))[1].size == (1568, 1476)


def test_a_tiff_has_pages_and_an_animation_says_what_is_missing():
    first, more = Image.new("RGB", (9, 9), WHITE), {"save_all": True, "append_images": [Image.new("RGB", (9, 9), RED)]}
    document, picture = shown(file(first, "TIFF", **more), page=2)
    assert (document.notes, picture.getpixel((4, 4))) == (["this is page 2 of 2"], RED)
    assert shown(file(first, "GIF", **more))[0].notes == ["it is animated, and this is its first frame"]


@pytest.mark.parametrize(
    ("paper", "size"), [("", (1176, 1568)), ("/Rotate 90", (1568, 1176)), ("/MediaBox[0 0 14000 7000]", (1568, 784))]
)
def test_a_page_is_drawn_to_the_largest_side_whatever_its_paper(paper, size):
    assert shown(pdf(text("High"), first_page=paper))[1].size == size


def test_a_page_comes_with_its_own_text():
    document, picture = shown(pdf(text("High"), text("Low") + "1 0 0 rg 0 0 300 400 re f"), page=2)
    assert (document.content, document.notes) == ("## Page 2\n\nLow", ["this is page 2 of 2"])
    assert [picture.getpixel(point) for point in ((9, 1500), (1100, 1500))] == [RED, WHITE]


def claiming(side):
    """A small PNG whose header claims this size."""
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    body = file(Image.new("RGB", (9, 9)))
    return body[:12] + header + struct.pack(">I", zlib.crc32(header)) + body[33:]


HUGE_IMAGE = stream(
    "00>", "/Subtype/Image/Filter/ASCIIHexDecode/Width 30000/Height 30000/BitsPerComponent 8/ColorSpace/DeviceRGB"
)
REFUSALS = {
    "no page 3, only 2 pages": (pdf(text("High"), text("Low")), 3),
    "no page 0": (pdf(text("High")), 0),
    "no page 2, only 1 page$": (file(Image.new("RGB", (9, 9))), 2),
    "20,000 by 20,000 pixels, too large": (claiming(20_000), 1),
    "30,000 by 30,000 pixels, too large": (pdf("/I Do", resources="/XObject<</I 100 0 R>>", others=[HUGE_IMAGE]), 1),
    "no area": (pdf(text("High"), first_page="/CropBox[900 900 950 950]"), 1),
    "damaged picture": (file(Image.effect_noise((99, 99), 50))[:300], 1),
    "not a PDF or a PNG": (b'<svg xmlns="http://www.w3.org/2000/svg"/>', 1),
}


@pytest.mark.parametrize("reason", REFUSALS)
def test_what_cannot_be_shown_is_refused_with_its_reason(reason):
    with pytest.raises(UnreadableError, match=reason):
        shown(*REFUSALS[reason])
