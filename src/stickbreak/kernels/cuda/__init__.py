"""Kernels for a GPU, in Numba's CUDA dialect. Only `stickbreak.gpu` may import them."""
