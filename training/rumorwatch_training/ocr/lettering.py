"""How ink is shaped, painted and then damaged on its way through a social network."""

import random

import cv2
import numpy as np

from rumorwatch_training.ocr.typefaces import DRAWN_SIZE
from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.inference.ocr.lines import resize


def restyle(coverage: Array, rng: random.Random) -> Array:
    """Bolder, thinner or rounder strokes and a slight warp stand in for fonts not at hand."""
    if coverage.shape[0] < 2 * DRAWN_SIZE:
        return coverage
    roll = rng.random()
    if roll < 0.28:
        most = 2 if coverage.mean() > 38 else 4  # Heavy faces would clog.
        coverage = cv2.dilate(coverage, np.ones((rng.randint(1, most - 1), rng.randint(2, most))))
    elif roll < 0.44:
        level = rng.uniform(60, 115)
        soft = cv2.GaussianBlur(coverage, (5, 5), rng.uniform(0.9, 1.5))
        coverage = cv2.addWeighted(soft, 4, soft, 0, 128 - 4 * level)
    elif roll < 0.54 and coverage.mean() > 30:  # Thick stems and thin bars, as in many headlines.
        coverage = cv2.dilate(cv2.erode(coverage, np.ones((rng.randint(2, 3), 1))), np.ones((1, 2)))
    if rng.random() < 0.5:
        height, width = coverage.shape
        noise = np.random.default_rng(rng.getrandbits(32))
        coarse = noise.normal(0, rng.uniform(0.5, 1.7), (height // 14, width // 14 + 1, 2))
        field = cv2.resize(coarse.astype(np.float32), (width, height))
        across = field[..., 0] + np.arange(width, dtype=np.float32)
        down = field[..., 1] + np.arange(height, dtype=np.float32)[:, None]
        coverage = cv2.remap(coverage, across, down, cv2.INTER_LINEAR)
    return coverage


def colour(rng: random.Random, brightness: float, channels: int) -> Array:
    tint = rng.choice([0, 20, 110]) if channels == 3 else 0
    offsets = np.array([rng.uniform(-tint, tint) for _ in range(channels)])
    return np.asarray(np.clip(brightness + offsets - offsets.mean(), 0, 255), np.uint8)


def contrasting(brightness: float, rng: random.Random) -> float:
    """A brightness that can be read against this one."""
    darker = rng.random() < np.clip((brightness - 70) / 130, 0, 1)
    room = brightness if darker else 255 - brightness
    gap = max(55, room * rng.random() ** 0.35)
    return brightness - gap if darker else brightness + gap


def wash(shape: tuple[int, ...], brightness: float, spread: float, rng: random.Random) -> Array:
    """A smooth gradient about one colour."""
    channels = shape[2] if len(shape) == 3 else 1
    base = colour(rng, brightness, channels).astype(int)
    corners = np.array([base + rng.uniform(-spread, spread) for _ in range(4)])
    grid = np.clip(corners, 0, 255).astype(np.uint8).reshape(2, 2, channels)
    return np.asarray(cv2.resize(grid, (shape[1], shape[0])))


def paint(paper: Array, coverage: Array, size: float, rng: random.Random, plain: bool) -> Array:
    """Put ink on grey or RGB paper of its size; unless plain, maybe with outline or shadow."""
    ink = contrasting(float(paper.mean()), rng)
    is_busy = float(paper[::2, ::2].std()) > 40
    roll = 1 if plain else rng.random() * (0.4 if is_busy else 1)
    if roll < 0.2:
        ink = rng.choice([ink, rng.uniform(210, 255), rng.uniform(0, 255)])
        reach = 2 * max(1, round(size * rng.uniform(0.03, 0.09))) + 1
        edge = cv2.dilate(coverage, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (reach, reach)))
        edge = cv2.blur(edge, (reach, reach)) if rng.random() < 0.3 else edge
        rim = rng.uniform(0, 0.3 * ink) if ink > 128 else rng.uniform(200, 255)
        paper = _blend(paper, wash(paper.shape, rim, 0, rng), edge)
    elif roll < 0.3:
        shift = max(1, round(size * rng.uniform(0.02, 0.07)))
        shadow = cv2.blur(np.roll(coverage, (shift, shift), (0, 1)), (shift, shift))
        paper = _blend(paper, wash(paper.shape, 0 if ink > 110 else 140, 0, rng), shadow)
    opacity = 1 if plain or rng.random() < 0.9 else rng.uniform(0.55, 0.9)  # A watermark.
    fill = wash(paper.shape, ink, 0 if plain else rng.choice([0, 0, 0, 45]), rng)
    return _blend(paper, fill, coverage, opacity)


def _blend(under: Array, over: Array, coverage: Array, opacity: float = 1) -> Array:
    alpha = coverage * np.float32(opacity / 255)
    return cv2.blendLinear(under, over, 1 - alpha, alpha)


def jpeg(image: Array, quality: int) -> Array:
    encoded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_UNCHANGED))


def damage(image: Array, rng: random.Random, softness: float) -> Array:
    """Rescale, blur or sharpen, add noise and compress. `softness` bounds the blur, in pixels."""
    height, width = image.shape[:2]
    roll = rng.random()
    if roll < 0.25:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.3, max(0.4, softness)))
    elif roll < 0.35:
        scale = rng.uniform(min(0.95, 0.55 / softness), 1)
        image = resize(resize(image, round(width * scale), round(height * scale)), width, height)
    elif roll < 0.5:
        amount = rng.uniform(0.3, 1.2)
        image = cv2.addWeighted(image, 1 + amount, cv2.blur(image, (3, 3)), -amount, 0)
    if rng.random() < 0.15:
        noise = np.random.default_rng(rng.getrandbits(32))
        grain = noise.integers(0, rng.randint(4, 24), image.shape, np.uint8)
        image = cv2.add(image, grain)
    return jpeg(image, rng.randint(25, 92)) if rng.random() < 0.75 else image
