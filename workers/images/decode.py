"""Encoded bytes to upright RGB pixels."""

import io

import numpy as np
from PIL import Image, ImageOps, ImageStat, UnidentifiedImageError

from workers.errors import BadImageError
from workers.limits import MAX_IMAGE_PIXELS, MAX_IMAGE_SIDE
from workers.network import Array

# Pillow knows formats that no platform serves, and hands some of them to other programs.
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "AVIF", "BMP", "TIFF")


def decode(encoded: bytes) -> Array:
    """Return (height, width, 3) uint8. The format is told by content. Raises BadImageError."""
    try:
        image = Image.open(io.BytesIO(encoded), formats=FORMATS)
        if image.width * image.height > MAX_IMAGE_PIXELS or max(image.size) > MAX_IMAGE_SIDE:
            raise Image.DecompressionBombError
        ImageOps.exif_transpose(image, in_place=True)
        return np.asarray(_to_rgb(image))
    except UnidentifiedImageError as error:
        raise BadImageError(f"not an image in a known format ({', '.join(FORMATS)})") from error
    except Image.DecompressionBombError as error:
        raise BadImageError(
            f"over the limit of {MAX_IMAGE_PIXELS:,} pixels or {MAX_IMAGE_SIDE:,} a side"
        ) from error
    except Exception as error:  # Pillow's decoders raise nearly anything for damaged files.
        raise BadImageError(f"damaged image ({error})") from error


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I;16"):
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if not image.has_transparency_data:
        return image.convert("RGB")
    image = image.convert("RGBA")
    alpha = image.getchannel("A")
    # White lettering on transparency would vanish on the usual white page.
    visible = ImageStat.Stat(image.convert("L"), alpha)
    is_light = visible.count[0] > 0 and visible.mean[0] > 170
    page = Image.new("RGB", image.size, "black" if is_light else "white")
    page.paste(image, mask=alpha)
    return page
