"""Random numbers addressed by position, so that no thread's draws depend on another's."""

import numpy as np

from stickbreak.kernels.compiler import inlined, kernel, signed


@kernel
def random_bits(seed: int, position: int) -> np.uint64:
    """Return output number `position` of SplitMix64 (Steele, Lea and Flood 2014)."""
    bits = np.uint64(seed) + np.uint64(position) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def uniform(seed: int, position: int) -> float:
    """Return a double in [0, 1)."""
    return float(np.int64(random_bits(seed, position) >> np.uint64(11))) * 2.0**-53


@inlined
def uniform_pair(seed: int, position: int) -> tuple[np.float32, np.float32]:
    """Return two singles in [0, 1). They have 24 bits each, so neither can round up to 1."""
    bits = random_bits(seed, position)
    high, low = np.int32(bits >> np.uint64(40)), np.int32(bits & np.uint64(0xFFFFFF))
    return np.float32(high) * np.float32(2.0**-24), np.float32(low) * np.float32(2.0**-24)


@inlined
def stream(seed: int, number: int) -> int:
    """Return the seed of one of many streams, for a task that takes an unknown number of draws."""
    return signed(random_bits(seed, number) >> np.uint64(1))
