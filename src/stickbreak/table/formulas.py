"""Columns that follow from others, as a total does. Modelled, they would count twice."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from stickbreak.arrays import Flags, Floats, Ints
from stickbreak.table.scales import rounded
from stickbreak.table.scaling import rounding_step

_SAMPLED_ROWS, _KNOTS = 2000, 200
_SPARE_ROWS = 10  # Beyond a formula's terms, that must bear it out.
_EXACT, _ROUNDED = 1e-7, 0.01  # The most variance left: always, and if rounding explains it.
_BY_CHANCE = -20.0  # The log of the chance of a lookup between unrelated columns, at most.
_MOST_TERMS = 60
_WILD = 20  # Interquartile ranges from the median. Such a row would be all of the variance.
_SLIPS = 0.05  # Of the rows that test a formula, those that may break it.


@dataclass(frozen=True)
class Formula:
    kind: Literal["sum", "product", "lookup"]
    sources: tuple[str, ...]
    terms: tuple[float, ...]  # Each source's factor or power, then a constant; or the keys.
    results: tuple[float, ...] = ()  # A lookup's, for each key.
    step: float = 0.0

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        """Rebuild a formula from its fields, or raise ValueError."""
        terms, results = (np.asarray_chkfinite(data[n], float) for n in ("terms", "results"))
        sources, kind = tuple(map(str, data["sources"])), data["kind"]
        if not 0 < len(terms) == (len(results) if kind == "lookup" else len(sources) + 1):
            raise ValueError("a formula is malformed")
        return cls(kind, sources, tuple(terms), tuple(results), float(data["step"]))

    def __call__(self, values: Mapping[str, Floats]) -> Floats:
        sources = np.column_stack([values[name] for name in self.sources])
        if self.kind == "lookup":
            between = (np.array(self.terms[1:]) + self.terms[:-1]) / 2
            return np.asarray(np.take(self.results, between.searchsorted(sources[:, 0])))
        with np.errstate(all="ignore"):
            total = self._inward(sources) @ self.terms[:-1] + self.terms[-1]
            return rounded(self._outward(total), self.step, 0)

    def completed(self, values: Mapping[str, Floats], results: Floats) -> dict[str, Floats]:
        """The sources, with a cell filled in where it is the only one that a result lacks."""
        if self.kind == "lookup":
            return {}
        sources = np.column_stack([values[name] for name in self.sources])
        gaps, factors = np.isnan(sources), np.array(self.terms[:-1])
        with np.errstate(all="ignore"):
            known = np.where(gaps, 0, self._inward(sources)) @ factors + self.terms[-1]
            solved = self._outward((self._inward(results) - known)[:, None] / factors)
        is_solved = gaps & (gaps.sum(axis=1) == 1)[:, None] & np.isfinite(solved)
        return dict(zip(self.sources, np.where(is_solved, solved, sources).T, strict=True))

    def _inward(self, values: Floats) -> Floats:
        """To the scale on which the formula is a weighted sum."""
        return np.log(values) if self.kind == "product" else values

    def _outward(self, totals: Floats) -> Floats:
        return np.exp(totals) if self.kind == "product" else totals


class Variable(NamedTuple):
    name: str
    values: Floats
    is_ordered: bool


def find_formulas(variables: Sequence[Variable]) -> dict[str, Formula]:
    """Of two columns that say the same, the one with fewer values follows, or else the later."""
    rows = np.random.default_rng(0).permutation(len(variables[0].values))[:_SAMPLED_ROWS]
    variables = [each._replace(values=each.values[rows]) for each in variables]
    found: dict[str, Formula] = {}
    earlier: list[Variable] = []
    for target in (each for each in variables if each.is_ordered):
        if formula := _arithmetic(target, earlier, "sum") or _product(target, earlier):
            found[target.name] = formula
        else:
            earlier = [*earlier, target][:_MOST_TERMS]
    earlier = []
    for target in sorted(variables, key=lambda each: -len(np.unique(each.values))):
        if target.name not in found:
            if formula := next(filter(None, (_lookup(target, each) for each in earlier)), None):
                found[target.name] = formula
            else:
                earlier = [*earlier, target][:_MOST_TERMS]
    return found


def exclusive_runs(flags: Sequence[Flags]) -> list[range]:
    """Runs of flags of which no row has two, as when a category was spread over several columns."""
    runs, start = [], 0
    while start < len(flags):
        taken, end, expected = flags[start].copy(), start + 1, 0.0
        while end < len(flags) and not (taken & flags[end]).any():
            expected += taken.mean() * flags[end].sum()
            taken, end = taken | flags[end], end + 1
        if expected >= _SPARE_ROWS:
            runs.append(range(start, end))
        start = end if expected >= _SPARE_ROWS else start + 1
    return runs


def _product(target: Variable, sources: Sequence[Variable]) -> Formula | None:
    """It is sought among positive numbers, and must then give the zeros too."""

    def positive(each: Variable) -> Variable:
        return each._replace(values=np.where(each.values > 0, each.values, np.nan))

    sources = [each for each in sources if np.nanmin(each.values) >= 0]
    formula = _arithmetic(positive(target), list(map(positive, sources)), "product")
    if not formula or np.nanmin(target.values) < 0:
        return None
    results = formula({each.name: each.values for each in sources})
    rows = ~np.isnan(results + target.values)
    is_borne_out = np.array_equal(results[rows] == 0, target.values[rows] == 0)
    return formula if is_borne_out and np.isfinite(results[rows]).all() else None


def _arithmetic(
    target: Variable, sources: Sequence[Variable], kind: Literal["sum", "product"]
) -> Formula | None:
    rows = np.isfinite(target.values)
    usable: list[Variable] = []
    for each in sorted(sources, key=lambda each: np.isnan(each.values).sum()):
        if (rows & np.isfinite(each.values)).sum() >= 2 * len(usable) + _SPARE_ROWS:
            rows, usable = rows & np.isfinite(each.values), [*usable, each]
    if not usable:
        return None
    table = np.column_stack([each.values[rows] for each in (*usable, target)])
    low, median, high = np.quantile(table, [0.25, 0.5, 0.75], axis=0)
    is_wild = ((np.abs(table - median) > _WILD * (high - low)) & (high > low)).any(axis=1)
    if (~is_wild).sum() >= len(usable) + _SPARE_ROWS:
        table = table[~is_wild]
    steps = np.array([rounding_step(column) for column in table.T])
    errors = np.square(steps / (table if kind == "product" else np.ones_like(table))).mean(axis=0)
    table = np.log(table) if kind == "product" else table
    means, spreads = table.mean(axis=0), table.std(axis=0)
    if not spreads[-1]:
        return None
    scores = (table - means) / np.where(spreads > 0, spreads, 1)

    def regress(columns: Ints) -> tuple[Floats, float]:
        factors = np.linalg.lstsq(scores[:, columns], scores[:, -1])[0]
        left = np.square(scores[:, -1] - scores[:, columns] @ factors).sum()
        return factors, left / (len(scores) - len(columns) - 1)

    columns = np.flatnonzero(spreads[:-1])
    factors, left = regress(columns)
    if left > _ROUNDED:
        return None
    columns = columns[np.abs(factors) > max(np.sqrt(left) / 2, 1e-6)]
    factors, left = regress(columns)
    factors = factors * spreads[-1] / spreads[columns]
    from_rounding = (errors[columns] @ np.square(factors) + errors[-1]) / 12 / spreads[-1] ** 2
    if left > _EXACT + min(1.5 * from_rounding, _ROUNDED):
        return None
    names = [usable[column].name for column in columns]
    terms = *factors.tolist(), float(means[-1] - means[columns] @ factors)
    step = 10.0 ** np.floor(np.log10(steps[-1])) if steps[-1] else 0
    return Formula(kind, tuple(names), terms, step=float(step))


def _lookup(target: Variable, source: Variable) -> Formula | None:
    """As a region follows from a town, a band from an age, or a logarithm from its number."""
    rows = np.isfinite(target.values)
    if np.isnan(source.values[rows]).mean() > 0.1:  # The target would be all that those rows say.
        return None
    rows &= np.isfinite(source.values)
    keys, results = _without_slips(source.values[rows], target.values[rows])
    changes, counts = np.diff(results), np.unique(results, return_counts=True)[1]
    if len(counts) < 2 or changes[np.diff(keys) == 0].any():
        return None
    # A row bears the lookup out only if its result was not free to be anything.
    n_free = len(np.unique(keys))
    if source.is_ordered and np.count_nonzero(changes) == len(counts) - 1:  # They are bands.
        if not target.is_ordered:
            n_free = len(counts)
        elif (changes >= 0).all() or (changes <= 0).all():
            n_free = 2
    shares = counts / counts.sum()
    if (len(keys) - n_free) * np.log(shares @ shares) > _BY_CHANCE or len(keys) < _SPARE_ROWS:
        return None
    ends = np.flatnonzero(np.r_[True, changes != 0] | np.r_[changes != 0, True])  # Of each run.
    ends = ends[:: len(ends) // (2 * _KNOTS) + 1] if source.is_ordered else ends
    return Formula("lookup", (source.name,), tuple(keys[ends]), tuple(results[ends]))


def _without_slips(keys: Floats, results: Floats) -> tuple[Floats, Floats]:
    """Sort the pairs, and drop a few that are not their key's usual one, as a mistyped region is.

    That is only if keys outnumber results. Equals that nearly agree may be the mark of groups.
    """
    # A complex number sorts as the pair would, and far faster.
    pairs, counts = np.unique(keys + 1j * results, return_counts=True)
    order = np.lexsort([-counts, pairs.real])
    usual = np.sort(order[np.diff(pairs.real[order], prepend=-np.inf) > 0])
    uses = np.unique(results, return_counts=True)[1]
    n_slips, n_telling = len(keys) - counts[usual].sum(), len(keys) - uses.max(initial=0)
    if len(uses) < len(usual) <= len(keys) / 5 and n_slips <= _SLIPS * n_telling:
        pairs, counts = pairs[usual], counts[usual]
    return pairs.real.repeat(counts), pairs.imag.repeat(counts)
