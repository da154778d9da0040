"""Names for the array types that every package passes around, and what is done with columns of them."""

from dataclasses import fields
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Embeddings = NDArray[np.float32]

Columns = TypeVar("Columns")
"""A dataclass whose fields have one entry for each row."""


def taken(columns: Columns, rows: Indices | Mask | slice) -> Columns:
    return type(columns)(*(column[rows] for column in _values(columns)))


def joined(first: Columns, second: Columns) -> Columns:
    return type(first)(*map(np.concatenate, zip(_values(first), _values(second), strict=True)))


def _values(columns: Any) -> list[Any]:
    return [getattr(columns, field.name) for field in fields(columns)]


def matches(wanted: Indices, keys: Indices) -> tuple[Indices, Indices]:
    """Every pair of places at which the two arrays are equal. `keys` is sorted."""
    first, last = np.searchsorted(keys, wanted), np.searchsorted(keys, wanted, "right")
    owners = np.repeat(np.arange(len(wanted)), last - first)
    return owners, np.arange(len(owners)) + (last - (last - first).cumsum())[owners]


def sums_by(groups: Indices, rows: Singles, count: int) -> Singles:
    """The sum of each group's rows."""
    # Every command imports this module, and most never need scipy.
    from scipy.sparse import csc_array

    members = csc_array((np.ones(len(groups), np.float32), groups, np.arange(len(groups) + 1)), (count, len(groups)))
    return members @ rows


def unit_rows(rows: Singles) -> Singles:
    return rows / (np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None] + np.float32(1e-9))


def padded(array: NDArray[Any], length: int) -> NDArray[Any]:
    """With rows of zeros added, up to that length."""
    return np.concatenate([array, np.zeros((length - len(array), *array.shape[1:]), array.dtype)])
