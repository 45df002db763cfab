"""Turn one container of values into integer codes, by its own fastest route."""

import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cache
from operator import itemgetter
from typing import Literal, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from sk_agreement._common import listed, shown
from sk_agreement._data.ids import Ids
from sk_agreement._data.indexing import (
    CACHE_BLOCK,
    code_type,
    lookup,
    object_array,
    widened,
)
from sk_agreement._data.labels import (
    EXACT_INTEGERS,
    are_plain,
    by_value,
    is_missing,
    not_a_label,
)
from sk_agreement._data.scale import RANKINGS, Origin, Scale
from sk_agreement._types import Array, Id, Label, Raw

# Whole numbers below this serve as their own codes.
_SMALL_RANGE = 256
# Up to this many values, the routes with the least set-up are the quickest.
_SAMPLE = 1024
_SEQUENCES = (list, tuple, range)
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_COUNTING = np.arange(_SMALL_RANGE)
_COUNTING.flags.writeable = False


class Factors(NamedTuple):
    """`values[codes]` is the data, and code -1 a gap.

    `values` may hold unused entries, repeats and markers of missing data.
    A numeric `values` of origin SEEN is finite, distinct and ascending.
    With few values, `codes` may be bytes.
    """

    codes: Array
    values: Array
    complete: bool = False
    origin: Origin = Origin.SEEN
    ordered: bool = False

    def take(self, rows: Array) -> "Factors":
        """Reorder the data; row -1 gives a gap."""
        return self._replace(codes=lookup(self.codes, rows), complete=False)

    @classmethod
    def of_scale(cls, scale: Scale) -> "Factors":
        """Each label of a scale once, ready to be merged with other ratings."""
        return cls(
            np.arange(scale.size), scale.labels, False, scale.origin, scale.ordered
        )


class RaterColumns(NamedTuple):
    """Factors whose codes are one rater's column, or a block of raters x items."""

    blocks: list[Factors]
    raters: Sequence[Id]
    items: Ids | None = None

    def columns(self) -> list[Factors]:
        return [
            block._replace(codes=codes)
            for block in self.blocks
            for codes in np.atleast_2d(block.codes)
        ]


def factorize(data: Raw, name: str) -> Factors:
    """Factorize a list, an array of any shape, or a series of any library."""
    if isinstance(data, np.ndarray):
        return _from_array(data, name)
    if isinstance(data, _SEQUENCES):
        return from_objects(data, name)
    if nw.dependencies.is_pandas_series(data) or nw.dependencies.is_pandas_index(data):
        return _from_pandas(data.array, name)
    if nw.dependencies.is_polars_series(data):
        return _from_polars(data, name)
    pandas, arrow = nw.dependencies.get_pandas(), nw.dependencies.get_pyarrow()
    if pandas and isinstance(data, pandas.api.extensions.ExtensionArray):
        return _from_pandas(data, name)
    if arrow and isinstance(data, arrow.Array | arrow.ChunkedArray):
        return _from_arrow(data, name)
    if hasattr(data, "__array__"):
        return _from_array(np.asarray(data), name)
    return from_objects(list(data), name)


def from_objects(data: Collection[Raw], name: str) -> Factors:
    if (small := _as_bytes(data)) is not None:
        top = small.item(small.argmax())
        narrow = top < 126 and len(small) > _SAMPLE
        return Factors(
            small.view(np.int8) if narrow else widened(small), _counting_to(top), True
        )
    with suppress(TypeError):
        factors = _by_dictionary(data)
        if are_plain(factors.values):
            return factors
        data, codes = factors.values, factors.codes
        # Equal scalars of an array library may hash apart, so code their values.
        values = _by_dictionary(_by_values(data, name))
        return values._replace(codes=values.codes[codes])
    factors = _by_dictionary(_by_values(data, name))
    _refuse_reordered_lists(data, factors, name)
    return factors


def _as_bytes(data: Collection[Raw]) -> Array | None:
    """Whole numbers from 0 to 255, which Python packs four times as fast as NumPy."""
    if type(data) is not list or not data or type(data[0]) is not int:
        return None
    try:
        return np.frombuffer(bytearray(data), np.uint8)
    except (TypeError, ValueError):
        return None


def _by_values(data: Collection[Raw], name: str) -> list[Label]:
    try:
        return list(map(by_value, data))
    except TypeError as error:
        raise not_a_label(name, error) from None


def _refuse_reordered_lists(data: Collection[Raw], factors: Factors, name: str) -> None:
    """Lists that differ only in their order would all be the same set."""
    if sum(not is_missing(value) for value in factors.values) != 1:
        return
    orders = {tuple(x) for x in data if isinstance(x, list | np.ndarray) and np.ndim(x)}
    if len(orders) > 1:
        raise ValueError(
            f"{name} holds lists that differ only in their order, such as "
            f"{listed(sorted(map(list, orders), key=repr), 2)}, but a list in a cell "
            f"is a set. For one-hot vectors pass their argmax. {RANKINGS}"
        )


def _by_dictionary(data: Collection[Raw]) -> Factors:
    code_of: dict[Id, int] = defaultdict(itertools.count().__next__)
    found = itemgetter(*data)(code_of) if len(data) > 1 else [code_of[x] for x in data]
    codes: Array
    if code_type(len(code_of)) is np.int8:
        codes = np.frombuffer(bytearray(found), np.int8)
    else:
        codes = np.fromiter(found, np.intp, len(found))
    return Factors(codes, object_array(code_of), True)


def _from_array(data: Array, name: str) -> Factors:
    if type(data) is not np.ndarray:
        if np.ma.is_masked(data):
            return _with_gaps(np.ma.getdata(data), np.ma.getmaskarray(data), name)
        data = np.asarray(data)
    kind = data.dtype.kind
    if not data.size:
        return Factors(np.zeros(data.shape, dtype=np.intp), _COUNTING[:0], True)
    if kind in "iu":
        return _from_integers(data)
    if kind == "f":
        return _from_floats(data, name)
    if kind == "b":
        return Factors(data.astype(np.int8), np.array([False, True]), True)
    if kind in "US" and data.size > _SAMPLE and data.itemsize:
        codes, values = _by_hash(data.ravel())
        return Factors(codes.reshape(data.shape), values.astype(object), True)
    if kind in "mM" and np.datetime_data(data.dtype)[0] == "ns":
        # Finer units would come out of tolist as bare integers.
        coarse = data.astype(f"{kind}8[us]")
        data = coarse if np.array_equal(coarse, data, equal_nan=True) else data
    flat = from_objects(data.ravel().tolist(), name)
    return flat._replace(codes=flat.codes.reshape(data.shape))


def _with_gaps(data: Array, missing: Array, name: str) -> Factors:
    present = _from_array(np.asarray(data)[~missing], name)
    codes = np.full(data.shape, -1)
    codes[~missing] = present.codes
    return Factors(codes, present.values)


def _from_integers(data: Array) -> Factors:
    if data.dtype == np.intp:
        # Negative numbers look huge when unsigned, so one pass checks both ends.
        unsigned = data.view(np.uintp)
        is_quick = data.size <= CACHE_BLOCK and data.flags.c_contiguous
        top = unsigned.item(unsigned.argmax()) if is_quick else int(unsigned.max())
        if top < _SMALL_RANGE:
            return Factors(data, _counting_to(top), True)
    low, high = int(data.min()), int(data.max())
    if high >= 2**63 - 1 or high - low >= max(data.size, _SMALL_RANGE):
        return _from_scattered(data)
    codes = np.empty_like(data, dtype=code_type(high - low + 1))
    np.subtract(data, low, out=codes, dtype=np.intp, casting="unsafe")
    return Factors(codes, np.arange(low, high + 1), True)


@cache
def _counting_to(top: int) -> Array:
    """One array for each length, so that equal ones are known by identity."""
    return _COUNTING[: top + 1]


def _from_floats(data: Array, name: str) -> Factors:
    low, high = float(np.fmin.reduce(data, None)), float(np.fmax.reduce(data, None))
    if low != low:
        return Factors(np.full(data.shape, -1), _COUNTING[:0])
    if math.isinf(low) or math.isinf(high):
        raise ValueError(
            f"{name} holds {shown(low if np.isinf(low) else high)}, which is not a "
            "rating. Use NaN or None for a missing one."
        )
    small = max(-low, high) < EXACT_INTEGERS
    if small and low.is_integer() and high.is_integer() and high - low < 2**15:
        codes = _whole_codes(data, int(low), int(high - low) + 1)
        if codes is not None:
            return Factors(codes, np.arange(int(low), int(high) + 1))
    missing = np.isnan(data)
    if missing.any():
        return _with_gaps(data, missing, name)
    # Adding zero turns -0.0 into 0.0.
    factors = _from_scattered(data + 0.0)
    if data.dtype == float:
        return factors
    return factors._replace(values=_shortest_decimals(factors.values))


def _shortest_decimals(values: Array) -> Array:
    """Narrow floats as they print, so that float32(0.1) is 0.1.

    Rounding to ever fewer digits is ten times as fast as going through text.
    """
    exact = shortest = values.astype(float)
    if values.dtype.itemsize > 4:
        return exact
    magnitude = np.floor(np.log10(np.abs(exact), where=exact != 0, out=0 * exact))
    always_enough = np.finfo(values.dtype).precision + 3
    for digits in range(always_enough, always_enough - 4, -1):
        places = digits - 1 - magnitude
        up, down = 10 ** np.maximum(places, 0), 10 ** np.maximum(-places, 0)
        rounded = np.rint(exact * up / down) / up * down
        with np.errstate(over="ignore"):
            shortest = np.where(
                rounded.astype(values.dtype) == values, rounded, shortest
            )
    return shortest


def _whole_codes(data: Array, low: int, n_values: int) -> Array | None:
    """Codes counted from `low`, unless there is a fraction."""
    order: Literal["C", "F"] = "F" if data.flags.f_contiguous else "C"
    flat, codes = data.ravel(order), np.empty(data.size, code_type(n_values))
    # fmax turns NaN into code -1, and is far faster against an array than a scalar.
    below = np.empty(min(flat.size, CACHE_BLOCK))
    below.fill(low - 1)
    for start in range(0, flat.size, CACHE_BLOCK):
        block = codes[start : start + CACHE_BLOCK]
        filled = np.fmax(flat[start : start + CACHE_BLOCK], below[: len(block)])
        if np.count_nonzero(np.floor(filled) != filled):
            return None
        block[:] = filled - low if low else filled
    return codes.reshape(data.shape, order=order)


def _from_scattered(data: Array) -> Factors:
    """Numbers that cannot index a table."""
    values, codes = np.unique(data.ravel(), return_inverse=True)
    if values.dtype.kind in "iu":
        values = values.astype(np.intp if int(values[-1]) < 2**63 else object)
    return Factors(codes.reshape(data.shape), values, True)


def _repeats(flat: Array) -> bool:
    """Whether a sample suggests far fewer labels than ratings."""
    sample = flat[:: flat.size // _SAMPLE][:_SAMPLE]
    return len(set(sample.tolist())) < 0.9 * _SAMPLE


def _by_hash(flat: Array) -> tuple[Array, Array]:
    """Codes and distinct texts, through a hash table whose hits are verified."""
    word = np.gcd(flat.itemsize, 8)
    words = np.ascontiguousarray(flat).view(f"u{word}").reshape(flat.size, -1)
    hashes = words[:, 0] * _GOLDEN
    for column in words.T[1:]:
        hashes ^= hashes >> np.uint64(32)
        hashes += column
        hashes *= _GOLDEN
    bits = 15 if _repeats(flat) else flat.size.bit_length()
    hashes >>= np.uint64(64 - bits)
    slots = hashes.view(np.intp)

    table = np.full(1 << bits, -1)
    table[slots] = np.arange(flat.size)
    taken = (table >= 0).nonzero()[0]
    owners = table[taken]
    table[taken] = np.arange(len(taken))
    codes, values = table[slots], flat[owners]

    differs = words[owners].take(codes, axis=0) != words
    if differs.any():
        collided = differs.any(axis=1)
        others, place = np.unique(flat[collided], return_inverse=True)
        codes[collided] = place + len(values)
        values = np.concatenate([values, others])
    return codes, values


def _categories(codes: Array, values: list[Label], ordered: bool) -> Factors:
    codes = codes.astype(code_type(len(values)))
    complete = codes.min(initial=0) >= 0
    return Factors(codes, object_array(values), complete, Origin.CATEGORIES, ordered)


def _from_pandas(data: Raw, name: str) -> Factors:
    pandas = nw.dependencies.get_pandas()
    if isinstance(data, pandas.Categorical):
        floats = data.categories.dtype.kind == "f"  # tolist would widen a float32.
        values = (
            list(data.categories.to_numpy()) if floats else data.categories.tolist()
        )
        return _categories(data.codes, values, data.ordered)
    if isinstance(data.dtype, pandas.ArrowDtype):
        return _from_arrow(nw.dependencies.get_pyarrow().array(data), name)
    if isinstance(data, pandas.arrays.NumpyExtensionArray):
        return _from_array(np.asarray(data), name)
    if isinstance(data, pandas.arrays.FloatingArray):
        return _from_array(data.to_numpy(data.dtype.numpy_dtype, na_value=np.nan), name)
    if isinstance(data, pandas.arrays.IntegerArray) and not data.isna().any():
        return _from_array(data.to_numpy(data.dtype.numpy_dtype), name)
    codes, values = data.factorize()
    return Factors(codes, values.to_numpy(object), codes.min(initial=0) >= 0)


def _from_polars(data: Raw, name: str) -> Factors:
    polars = nw.dependencies.get_polars()
    # Polars would take a name such as "^a$" for a pattern of columns.
    data, dtype = data.alias("ratings"), data.dtype

    def physical(enum: Raw) -> Array:
        codes: Array = enum.to_physical().cast(polars.Int64).fill_null(-1).to_numpy()
        return codes

    if dtype == polars.Enum:
        return _categories(physical(data), dtype.categories.to_list(), True)
    if dtype in (polars.String, polars.Categorical) and len(data) > _SAMPLE:
        values = data.unique().drop_nulls().cast(polars.String)
        codes = physical(data.cast(polars.Enum(values)))
        return Factors(codes, values.to_numpy(), not data.null_count())
    if dtype.is_integer() and data.null_count():
        return _with_gaps(data.fill_null(0).to_numpy(), data.is_null().to_numpy(), name)
    if dtype.is_integer() or dtype.is_float():
        return _from_array(data.to_numpy(), name)
    return from_objects(data.to_list(), name)


def _from_arrow(data: Raw, name: str) -> Factors:
    arrow = nw.dependencies.get_pyarrow()
    if isinstance(data, arrow.ChunkedArray):
        data = data.combine_chunks()
    dtype, types = data.type, arrow.types
    if types.is_floating(dtype) or (types.is_integer(dtype) and not data.null_count):
        return _from_array(data.to_numpy(zero_copy_only=False), name)
    unencodable = types.is_nested, types.is_null, types.is_string_view, types.is_decimal
    if any(test(dtype) for test in unencodable):
        return from_objects(data.to_pylist(), name)
    encoded = data.dictionary_encode()
    codes = encoded.indices.cast(arrow.int64()).fill_null(-1).to_numpy()
    values = encoded.dictionary.to_pylist()
    if types.is_dictionary(dtype):
        return _categories(codes, values, dtype.ordered)
    return Factors(codes, object_array(values), not data.null_count)
