"""Names for the array types that cross module boundaries, and the lengths of vectors."""

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats: TypeAlias = NDArray[np.float64]
Singles: TypeAlias = NDArray[np.float32]
Ints: TypeAlias = NDArray[np.int64]
Counts: TypeAlias = NDArray[np.int32]
Flags: TypeAlias = NDArray[np.bool_]
WordIds: TypeAlias = NDArray[np.uint32]
TopicIds: TypeAlias = NDArray[np.uint16]
Array: TypeAlias = NDArray[Any]
if TYPE_CHECKING:
    CountMatrix: TypeAlias = sparse.csr_array[Any]
else:  # Older SciPy cannot subscript it.
    CountMatrix = sparse.csr_array


def unit_length(vectors: Array) -> Array:
    """Normalise along the last axis. A zero vector stays zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1))


def squared_lengths(vectors: Array) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", vectors, vectors, dtype=float))
