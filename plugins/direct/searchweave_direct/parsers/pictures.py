"""A picture, encoded anew in a size and a format that every client accepts."""

import base64
import io
import warnings
from collections.abc import Iterator

from PIL import Image, ImageOps

from searchweave_direct.parsers import Document, UnreadableError

# Models scale a larger picture down, and some refuse it.
MAX_SIDE = 1568
# In characters of base64. Four pictures of the preferred size fit in the 1 MB that some clients allow a reply.
PREFERRED_CHARS = 240_000
MAX_CHARS = 1_000_000
# What decoding may take of the worker's 512 MiB.
MAX_DECODED_BYTES = 360 * 2**20

_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "TIFF")
_STRIP_ROWS = 256
# Our own limit counts bytes, and gives a clearer reason.
Image.MAX_IMAGE_PIXELS = None


def read_picture(body: bytes, page: int) -> Document:
    """The pages of a TIFF count as pages. Of an animation, only the first frame is shown."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(body), formats=_FORMATS) as picture:
            frames = getattr(picture, "n_frames", 1)
            pages = frames if picture.format == "TIFF" else 1
            check_page(page, pages)
            picture.seek(page - 1)
            notes = [f"this is page {page:,} of {pages:,}"] if pages > 1 else []
            if frames > pages and picture.format != "MPO":
                notes.append("it is animated, and this is its first frame")
            return with_picture(Document(notes=notes), _upright(picture))
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise UnreadableError("it is a damaged picture") from error


def check_page(page: int, pages: int) -> None:
    if not 1 <= page <= pages:
        raise UnreadableError(f"it has no page {page}, only {pages:,} page{'s' * (pages != 1)}")


def with_picture(document: Document, picture: Image.Image) -> Document:
    """Takes the best encoding of the preferred size, or else the smallest that is still easy to read."""
    tried = []
    for mime_type, data in _encodings(picture):
        tried.append((mime_type, data))
        if len(data) <= PREFERRED_CHARS:
            break
    mime_type, data = min(tried, key=lambda encoding: len(encoding[1]))
    if len(data) > MAX_CHARS:
        mime_type, data = _encoded(picture, "JPEG", quality=15)
    if len(data) > MAX_CHARS:
        return with_picture(document, picture.reduce(2))
    return document._replace(image_type=mime_type, image_data=data)


def _encodings(picture: Image.Image) -> Iterator[tuple[str, str]]:
    """From the most faithful to the least."""
    yield _encoded(picture, "PNG")
    yield _encoded(picture, "JPEG", quality=80)
    if picture.entropy() < 5:
        # Text and charts on a plain ground lose less to a palette than to JPEG.
        yield _encoded(picture.quantize(64, Image.Quantize.FASTOCTREE), "PNG")
    yield _encoded(picture, "JPEG", quality=60)
    yield _encoded(picture, "JPEG", quality=40)


def _encoded(picture: Image.Image, kind: str, **options: int) -> tuple[str, str]:
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return f"image/{kind.lower()}", base64.b64encode(file.getvalue()).decode()


def _upright(picture: Image.Image) -> Image.Image:
    """The picture as a viewer shows it, within the largest size and without its metadata."""
    width, height = picture.size
    scale = min(1, MAX_SIDE / max(width, height))
    picture.draft(None, (max(1, round(width * scale)), max(1, round(height * scale))))
    if _decoded_bytes(picture, width * height) > MAX_DECODED_BYTES:
        raise UnreadableError(f"it is a picture of {width:,} by {height:,} pixels, too large for the parser's memory")
    picture.load()
    small = _shrunk(picture)
    small.thumbnail((MAX_SIDE, MAX_SIDE), Image.Resampling.LANCZOS)
    small.info = {"exif": picture.getexif().tobytes()}
    ImageOps.exif_transpose(small, in_place=True)
    small.info = {}
    return small


def _decoded_bytes(picture: Image.Image, full_pixels: int) -> int:
    depth = 1 if picture.mode in ("1", "L", "P") else 4
    # WebP's decoder keeps several copies, and a TIFF may be one strip that is unpacked beside the picture.
    copies = {"WEBP": 4, "TIFF": 2}.get(picture.format or "", 1)
    # A progressive JPEG holds two bytes for each sample, however small it is drawn.
    samples = full_pixels * len(picture.getbands()) if picture.info.get("progressive") else 0
    strip = picture.width * min(picture.height, _STRIP_ROWS) * 12
    return picture.width * picture.height * depth * copies + 2 * samples + strip


def _shrunk(picture: Image.Image) -> Image.Image:
    """In RGB, and less than twice the largest size. It goes strip by strip, to need no second copy of the whole."""
    width, height = picture.size
    factor = max(1, max(width, height) // MAX_SIDE)
    small = Image.new("RGB", (-(-width // factor), -(-height // factor)))
    rows = factor * max(1, _STRIP_ROWS // factor)
    for top in range(0, height, rows):
        strip = picture.crop((0, top, width, min(height, top + rows)))
        small.paste(_on_white(strip).reduce(factor), (0, top // factor))
    return small


def _on_white(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith("I;16"):
        # Pillow would cut such values off at 255.
        picture = picture.convert("I").point(lambda value: value / 257)
    if not picture.has_transparency_data:
        return picture.convert("RGB")
    return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA")).convert("RGB")
