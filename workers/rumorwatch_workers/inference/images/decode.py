"""Encoded bytes to upright RGB pixels."""

import io
import itertools
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import cv2
import numpy as np
import pi_heif
from PIL import Image, ImageOps, ImageSequence, ImageStat, UnidentifiedImageError

from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.domain.errors import BadImageError
from rumorwatch_workers.domain.limits import MAX_ANIMATION_PIXELS, MAX_IMAGE_PIXELS, MAX_IMAGE_SIDE
from rumorwatch_workers.domain.video_formats import VIDEO_FORMATS

# Pillow knows formats that no platform serves, and hands some of them to other programs.
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "AVIF", "HEIF", "BMP", "TIFF")
LATER_FRAMES = 5
MAX_FRAMES = 1000

pi_heif.register_heif_opener(thumbnails=False)
warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # The limit here is lower.


def decode(encoded: bytes) -> Array:
    """The first frame, as (height, width, 3) uint8. Raises BadImageError."""
    with _opened(encoded) as image:
        ImageOps.exif_transpose(image, in_place=True)
        return np.asarray(_to_rgb(image))


def pixel_count(encoded: bytes) -> int:
    """From the header alone. Zero for what `decode` would refuse."""
    with suppress(BadImageError), _opened(encoded) as image:
        return image.width * image.height
    return 0


def later_frames(encoded: bytes) -> list[Array]:
    """Of an animation, the few frames most unlike the first and each other, in their order."""
    with suppress(BadImageError), _opened(encoded) as image:
        # A JPEG's or HEIC's further pictures are previews and depth maps.
        if image.format in ("GIF", "WEBP", "PNG") and getattr(image, "is_animated", False):
            most = min(MAX_FRAMES, MAX_ANIMATION_PIXELS // (image.width * image.height))
            frames = itertools.islice(ImageSequence.Iterator(image), most)
            chosen = most_distinct(np.array([*map(_thumbnail, frames)]), LATER_FRAMES)
            sequence = ImageSequence.Iterator(image)
            return [np.asarray(_to_rgb(sequence[index])) for index in chosen]
    return []


def _thumbnail(frame: Image.Image) -> Array:
    return np.asarray(_to_rgb(frame).convert("L").resize((48, 48), Image.Resampling.BOX))


def most_distinct(thumbnails: Array, count: int) -> list[int]:
    """The places of up to so many frames that are most unlike the first and each other."""
    thumbnails = thumbnails.reshape(len(thumbnails), -1)
    chosen, novelty = [0], np.full(len(thumbnails), np.inf)
    for _ in range(count):
        last = thumbnails[chosen[-1]]
        changed = [np.count_nonzero(cv2.absdiff(other, last) > 12) for other in thumbnails]
        novelty = np.minimum(novelty, changed)
        if novelty.max() < 4:
            break
        # Or one busy scene would take them all.
        gaps = np.abs(np.arange(len(thumbnails))[:, None] - chosen).min(axis=1)
        chosen.append(int(((novelty >= 4) * novelty * gaps).argmax()))
    return sorted(chosen[1:])


@contextmanager
def _opened(encoded: bytes) -> Iterator[Image.Image]:
    """The format is told by content."""
    try:
        image = Image.open(io.BytesIO(encoded), formats=FORMATS)
        if image.width * image.height > MAX_IMAGE_PIXELS or max(image.size) > MAX_IMAGE_SIDE:
            raise Image.DecompressionBombError
        yield image
    except UnidentifiedImageError as error:
        known = ", ".join(FORMATS + VIDEO_FORMATS)
        raise BadImageError(f"not an image or video in a known format ({known})") from error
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
        return image if image.mode == "RGB" else image.convert("RGB")
    image = image if image.mode == "RGBA" else image.convert("RGBA")
    alpha = image.getchannel("A")
    # White lettering on transparency would vanish on the usual white page.
    visible = ImageStat.Stat(image.convert("L"), alpha)
    is_light = visible.count[0] > 0 and visible.mean[0] > 170
    page = Image.new("RGB", image.size, "black" if is_light else "white")
    page.paste(image, mask=alpha)
    return page
