"""Exact forward draws from the Chinese restaurant process and franchise."""

import numpy as np

from stickbreak.arrays import Ints


def seat(sizes: Ints, concentration: float, rng: np.random.Generator) -> Ints:
    """Seat the customers of several restaurants. Tables are numbered on, in order of opening."""
    customers = np.arange(sizes.sum())
    firsts = (sizes.cumsum() - sizes).repeat(sizes)
    places = rng.random(len(customers)) * (customers - firsts + concentration)
    opens = places >= customers - firsts
    # Each of the others sits down beside an earlier customer; follow those links to their end.
    beside = np.where(opens, customers, firsts + np.floor(places).astype(np.int64))
    while not opens[beside].all():
        beside = beside[beside]
    return np.asarray((opens.cumsum() - 1)[beside])


def seat_franchise(
    sizes: Ints, doc_concentration: float, corpus_concentration: float, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Return each customer's table and dish. The tables choose dishes in one more restaurant."""
    tables = seat(sizes, doc_concentration, rng)
    dishes = seat(np.array([tables.max(initial=-1) + 1]), corpus_concentration, rng)
    return tables, dishes[tables]


def serve(
    sizes: Ints, doc_concentration: float, corpus_concentration: float, rng: np.random.Generator
) -> Ints:
    """Return each customer's dish in the franchise."""
    return seat_franchise(sizes, doc_concentration, corpus_concentration, rng)[1]
