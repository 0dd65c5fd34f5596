"""Adding up one number from each lane of a warp, in an order that never changes."""

from numba import cuda, float32, uint32

from stickbreak.kernels.cuda.compiler import WARP, device_function

_GROUP = 8  # Lanes. Summing within groups and then across them takes 12 steps, and not 32.
_N_GROUPS = WARP // _GROUP


@device_function
def spans(mine: float32) -> tuple[float32, float32, float32]:
    """Lay the lanes' numbers end to end; return where this one's starts and ends, and the total.

    Each span ends exactly where the next starts, so a point below the total is in just one.
    """
    of_lanes = cuda.shared.array(WARP, float32)
    of_groups = cuda.shared.array(_N_GROUPS, float32)
    lane = uint32(cuda.threadIdx.x)
    group, place = uint32(lane // uint32(_GROUP)), uint32(lane % uint32(_GROUP))
    of_lanes[lane] = mine
    cuda.syncthreads()
    start, total = float32(0), float32(0)
    for other in range(_GROUP):
        start = total if uint32(other) == place else start
        total += of_lanes[uint32(group * _GROUP + other)]
    end = start + of_lanes[lane]  # With `mine`, it could be fused with a product, and round apart.
    of_groups[group] = total
    cuda.syncthreads()
    before, total = float32(0), float32(0)
    for other in range(_N_GROUPS):
        before = total if uint32(other) == group else before
        total += of_groups[other]
    return before + start, before + end, total


@device_function
def total(mine: float32) -> float32:
    return spans(mine)[2]
