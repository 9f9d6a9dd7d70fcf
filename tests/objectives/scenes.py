"""Noisy pictures of a red box and a green disc, with their masks."""

import numpy as np

SIDE = 16


def scenes(count, seed=0):
    """Pictures, masks (1 in the box, 2 in the disc), and each disc's centre."""
    random = np.random.default_rng(seed)
    rows, columns = np.indices((SIDE, SIDE))
    masks = np.zeros((count, SIDE, SIDE), np.uint8)
    centres = random.uniform(3, SIDE - 4, (count, 2))
    for mask, (row, column) in zip(masks, centres, strict=True):
        top, left = random.integers(0, SIDE - 6, 2)
        mask[top : top + 6, left : left + 5] = 1
        mask[(rows - row) ** 2 + (columns - column) ** 2 < 10] = 2
    colours = np.array([[50, 50, 70], [190, 60, 50], [60, 180, 80]])
    noisy = colours[masks] + random.normal(0, 25, (*masks.shape, 3))
    return noisy.clip(0, 255).astype(np.uint8), masks, centres
