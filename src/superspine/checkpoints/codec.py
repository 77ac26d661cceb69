"""Lossless packing of a tensor's bytes, whole or as a difference from an earlier copy."""

import numpy as np
import zstandard
from numpy.typing import NDArray

Words = NDArray[np.signedinteger]
"""A tensor's bits as integers of the size of its elements."""

# Higher levels cost several times the time, and the low bytes of floats stay noise.
LEVEL = 1


def pack(words: Words, base: Words | None) -> bytes:
    if base is not None:
        # Floats that are near each other are near as integers too. The sign moves to the lowest
        # bit, so that a small step of either sign has zeros in its high bytes.
        step = words - base
        words = (step << 1) ^ (step >> (8 * words.itemsize - 1))
    # Exponents compress and mantissas do not, so each byte position is a run of its own.
    planes = words.view(np.uint8).reshape(-1, words.itemsize).T
    packed: bytes = zstandard.compress(planes.tobytes(), LEVEL)
    return packed


def unpack(packed: bytes, word_bytes: int, base: Words | None) -> Words:
    planes = np.frombuffer(zstandard.decompress(packed), np.uint8).reshape(word_bytes, -1)
    folded = planes.T.copy().reshape(-1).view(f"u{word_bytes}")
    if base is None:
        return folded.view(f"i{word_bytes}")
    step: Words = ((folded >> 1) ^ -(folded & 1)).view(f"i{word_bytes}")
    return base + step
