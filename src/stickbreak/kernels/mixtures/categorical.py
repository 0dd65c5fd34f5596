"""The family of categorical columns under Dirichlet priors, and its product with the Gaussians."""

import math
from typing import NamedTuple

from stickbreak.arrays import Counts, Floats, Ints
from stickbreak.kernels.mixtures.families import predictives_by_logs, transfer_one_by_one
from stickbreak.kernels.mixtures.gaussian import Gaussian


class Categorical(NamedTuple):
    """The columns are independent, so a missing cell is integrated out by skipping it."""

    levels: Counts  # (n_items, n_columns) numbered on through all the columns; -1 if missing
    priors: Floats  # (n_levels,)
    prior_totals: Floats  # (n_columns,)
    counts: Floats  # (n_slots, n_levels)
    totals: Floats  # (n_slots, n_columns)

    def add(self, item: int, slot: int) -> None:
        for column in range(self.levels.shape[1]):
            level = self.levels[item, column]
            if level >= 0:
                self.counts[slot, level] += 1
                self.totals[slot, column] += 1

    def remove(self, item: int, slot: int) -> None:
        for column in range(self.levels.shape[1]):
            level = self.levels[item, column]
            if level >= 0:
                self.counts[slot, level] -= 1
                self.totals[slot, column] -= 1

    def transfer(self, items: Ints, source: int, target: int) -> float:
        return transfer_one_by_one(self, items, source, target)

    def log_predictive(self, item: int, slot: int) -> float:
        log, product = 0.0, 1.0
        for column in range(self.levels.shape[1]):
            level = self.levels[item, column]
            if level >= 0:
                product *= (self.counts[slot, level] + self.priors[level]) / (
                    self.totals[slot, column] + self.prior_totals[column]
                )
                if product < 1e-200:
                    log, product = log + math.log(product), 1.0
        return log if product == 1 else log + math.log(product)

    def predictives(self, item: int, out: Floats) -> float:
        return predictives_by_logs(self, item, out)


class Product(NamedTuple):
    """Rows whose numbers and categories are independent within a cluster. Either may be none."""

    gaussian: Gaussian
    categorical: Categorical

    def add(self, item: int, slot: int) -> None:
        self.gaussian.add(item, slot)
        self.categorical.add(item, slot)

    def remove(self, item: int, slot: int) -> None:
        self.gaussian.remove(item, slot)
        self.categorical.remove(item, slot)

    def transfer(self, items: Ints, source: int, target: int) -> float:
        rise = self.gaussian.transfer(items, source, target)
        return rise + self.categorical.transfer(items, source, target)

    def log_predictive(self, item: int, slot: int) -> float:
        log = self.gaussian.log_predictive(item, slot)
        return log + self.categorical.log_predictive(item, slot)

    def predictives(self, item: int, out: Floats) -> float:
        return predictives_by_logs(self, item, out)
