"""Passes over the cells of a table, or over the tokens one by one. Any grid will do."""

from numba import cuda, float32

from stickbreak.kernels.cuda.compiler import WARP, DeviceArray, Kernel, device_function


@device_function
def move_token(
    table: DeviceArray, words: DeviceArray, topics: DeviceArray, i: int, new: int
) -> None:
    cuda.atomic.sub(table, (words[i], topics[i]), 1)
    topics[i] = new
    cuda.atomic.add(table, (words[i], topics[i]), 1)


@Kernel
def relabel(topics: DeviceArray, new_ids: DeviceArray) -> None:
    for i in range(cuda.grid(1), len(topics), cuda.gridsize(1)):
        topics[i] = new_ids[topics[i]]


@Kernel
def add_cells(
    table: DeviceArray, rows: DeviceArray, columns: DeviceArray, values: DeviceArray
) -> None:
    for n in range(cuda.grid(1), len(values), cuda.gridsize(1)):
        cuda.atomic.add(table, (rows[n], columns[n]), values[n])


@Kernel
def add_columns(table: DeviceArray, targets: DeviceArray, regrouped: DeviceArray) -> None:
    """A negative target drops its column. Columns of floats must not share a target."""
    for row in range(cuda.blockIdx.x, len(table), cuda.gridDim.x):
        for k in range(cuda.threadIdx.x, table.shape[1], WARP):
            if table[row, k] != 0 and targets[k] >= 0:
                cuda.atomic.add(regrouped, (row, targets[k]), table[row, k])


@Kernel
def clear_columns(sums: DeviceArray, columns: DeviceArray) -> None:
    for row in range(cuda.grid(1), len(sums), cuda.gridsize(1)):
        for n in range(len(columns)):
            sums[row, columns[n]] = 0


@Kernel
def add_table(table: DeviceArray, sums: DeviceArray) -> None:
    for row in range(cuda.blockIdx.x, len(table), cuda.gridDim.x):
        for k in range(cuda.threadIdx.x, table.shape[1], WARP):
            if table[row, k]:
                sums[row, k] += float32(table[row, k])


@Kernel
def cell_histogram(table: DeviceArray, histogram: DeviceArray) -> None:
    """Count, at n > 0, the cells that hold n."""
    for row in range(cuda.blockIdx.x, len(table), cuda.gridDim.x):
        for k in range(cuda.threadIdx.x, table.shape[1], WARP):
            if table[row, k]:
                cuda.atomic.add(histogram, table[row, k], 1)


@Kernel
def count_nonzero(table: DeviceArray, lengths: DeviceArray) -> None:
    for row in range(cuda.grid(1), len(table), cuda.gridsize(1)):
        n = 0
        for k in range(table.shape[1]):
            n += table[row, k] != 0
        lengths[row] = n


@Kernel
def list_nonzero(
    table: DeviceArray, starts: DeviceArray, values: DeviceArray, columns: DeviceArray
) -> None:
    for row in range(cuda.grid(1), len(table), cuda.gridsize(1)):
        cell = starts[row]
        for k in range(table.shape[1]):
            if table[row, k]:
                values[cell], columns[cell] = table[row, k], k
                cell += 1
