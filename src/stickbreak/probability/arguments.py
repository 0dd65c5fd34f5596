"""Checks on the parameters and data that users hand to this package. Arrays come back as copies."""

from typing import Any

import numpy as np
from scipy import sparse

from stickbreak import validation
from stickbreak.arrays import Array, Floats
from stickbreak.errors import InputError
from stickbreak.memory import require_memory

_LARGEST = 1e100  # Squares and their sums stay finite.
_WEIGHT_RANGE = 1e-100, 1e12  # Far above it, one more observation is lost in rounding.
_SINGULAR = 1e-14
_BYTES_A_DRAW = 64


def positive(name: str, value: Any) -> float:
    return validation.number(name, value, *_WEIGHT_RANGE)


def n_draws(name: str, value: Any, least: int = 0, width: int = 1) -> int:
    """Check a number of draws, of `width` numbers each, and that they would fit in memory."""
    n = validation.whole_number(name, value, least)
    require_memory(_BYTES_A_DRAW * n * width, "This sample", "draw fewer")
    return n


def array(name: str, value: Any) -> Array:
    if sparse.issparse(value):
        raise InputError(f"{name} cannot be a sparse matrix; convert it with toarray().")
    try:
        return np.array(value)
    except ValueError:
        raise InputError(f"The items of {name} differ in shape; give them all the same.") from None


def finite(name: str, value: Any) -> Floats:
    values = array(name, value)
    if values.dtype.kind not in "biuf" or not (abs(values.astype(float)) <= _LARGEST).all():
        raise InputError(
            f"{name} must hold only numbers within ±{_LARGEST:g}; remove any text, "
            "missing values and infinities."
        )
    return values.astype(np.float64)


def counts(name: str, value: Any) -> Floats:
    values = finite(name, value)
    if (values < 0).any() or (values != np.trunc(values)).any():
        raise InputError(f"{name} must hold whole numbers, 0 or more.")
    return values


def vector(name: str, value: Any, length: int | None = None) -> Floats:
    values = np.atleast_1d(finite(name, value))
    if values.ndim != 1 or not values.size:
        raise InputError(f"{name} must be a vector of numbers, not of shape {values.shape}.")
    if length not in (None, len(values)):
        raise InputError(f"{name} must have length {length}, not {len(values)}.")
    return values


def rows(name: str, value: Any, width: int) -> Floats:
    """Return shape (n, width). A flat list is one row, or with a width of 1, one number a row."""
    values = np.atleast_1d(finite(name, value))
    flat = values.ndim == 1 and (width == 1 or len(values) in (0, width))
    if not flat and values.shape[1:] != (width,):
        raise InputError(f"{name} must have shape ({width},) or (n, {width}), not {values.shape}.")
    return values.reshape(-1, width)


def covariance(name: str, value: Any, width: int) -> Floats:
    """Return a positive definite matrix. One number stands for that multiple of the identity."""
    matrix = finite(name, value)
    if matrix.ndim == 0:
        matrix = matrix * np.eye(width)
    if matrix.shape != (width, width):
        raise InputError(
            f"{name} must be a number or have shape ({width}, {width}), not {matrix.shape}."
        )
    if not is_positive_definite(matrix):
        raise InputError(f"{name} must be symmetric and positive definite, or a positive number.")
    return (matrix + matrix.T) / 2


def is_positive_definite(matrix: Floats) -> bool:
    if (matrix.diagonal() <= 0).any():
        return False
    spreads = np.sqrt(matrix.diagonal())
    correlations = matrix / np.outer(spreads, spreads)  # So that units don't matter.
    symmetric = np.allclose(correlations, correlations.T)
    return symmetric and bool(np.linalg.eigvalsh(correlations)[0] > _SINGULAR)
