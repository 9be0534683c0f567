"""A memory with what ranking needs of it, and its compact form for Qdrant payloads and the cache."""

import struct
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from stillroom.model.memories import MemoryRecord

Vector = NDArray[np.float32]
Terms = NDArray[np.uint32]

_HEADER = struct.Struct("<HHIf")
"""Dimensions, labels, terms and the vector's scale. Format 1 had 4 bytes of dimensions, so it reads as no labels."""


@dataclass(frozen=True, slots=True)
class Item:
    record: MemoryRecord
    vector: Vector
    """Of unit length."""
    terms: Terms
    """The hashes of its words, repeats included."""
    labels: bytes = b""
    """See `labelling`. Empty if the heads have not read it."""

    def pack_arrays(self) -> bytes:
        """The vector at one byte a dimension, which moves a cosine by about 0.001, the terms and the labels."""
        scale = float(np.abs(self.vector).max()) / 127 or 1.0
        vector = np.rint(self.vector / scale).astype(np.int8)
        header = _HEADER.pack(len(vector), len(self.labels), len(self.terms), scale)
        return b"".join([header, vector.tobytes(), self.terms.astype("<u4").tobytes(), self.labels])

    def pack(self) -> bytes:
        return self.pack_arrays() + self.record.model_dump_json(exclude_defaults=True).encode()

    @classmethod
    def unpack(cls, data: bytes, record: str | None = None) -> Self:
        """Undo `pack`, or `pack_arrays` when given the record's JSON."""
        dimensions, labels, count, scale = _HEADER.unpack_from(data)
        vector = np.frombuffer(data, np.int8, dimensions, _HEADER.size) * np.float32(scale)
        start = _HEADER.size + dimensions
        end = start + 4 * count
        parsed = MemoryRecord.model_validate_json(record or data[end + labels :])
        return cls(parsed, vector, np.frombuffer(data[start:end], "<u4"), data[end : end + labels])
