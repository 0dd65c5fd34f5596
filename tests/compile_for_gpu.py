"""Compile every kernel for a real GPU, with no device: `python compile_for_gpu.py 9.0`.

A tiny job in the simulator, which is another process, shows the types that each is launched with.
"""

import os
import pickle
import subprocess
import sys
import warnings
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from gpu_simulator import steadied
from numba import cuda, typeof

import stickbreak as sb
from stickbreak.inference.schedule import Stage, Step
from stickbreak.kernels import cuda as package
from stickbreak.kernels.cuda.compiler import Kernel


def every_kernel():
    found = {}
    for path in Path(package.__file__).parent.glob("[!_]*.py"):
        for member in vars(import_module(f"{package.__name__}.{path.stem}")).values():
            kernel = member(32) if hasattr(member, "cache_info") else member
            if isinstance(kernel, Kernel):
                found[kernel.function.__name__] = kernel
    return found


def launches():
    from stickbreak.gpu.sweeper import CudaSweeper

    seen, launch = set(), Kernel.__call__

    def noting(kernel, n_blocks, *arguments, **more):
        types = (a._numba_type_ if hasattr(a, "copy_to_host") else typeof(a) for a in arguments)
        seen.add((kernel.function.__name__, tuple(types)))
        launch(kernel, n_blocks, *arguments, **more)

    Kernel.__call__ = noting
    warnings.simplefilter("ignore", sb.StickbreakWarning)
    counts = np.array([[20, 9, 0], [0, 1, 2]])
    model = sb.HDP(n_components_init=2, seed_words=[[2]], max_iter=1, random_state=0, device="cuda")
    model.fit(counts).transform(counts)
    request = model._request(counts)
    chain, threads = model._samplers(request, CudaSweeper)[0], request.threads
    for number in (10, 11):
        chain.sweep(Step(number, Stage.SEARCH), threads)
        chain.collect(threads)
        chain.measure(threads)
        chain.averages.restart(chain.counts.doc_prior > 0)
    chain.sweeper.largest_counts(width := chain.counts.width, threads)
    chain.sweeper.relabel(chain.counts.keep(np.arange(width), width, threads), threads)
    chain.averages.keep(np.arange(width), width)
    return seen


def compile_all(capability):
    environment = os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}
    seen = pickle.loads(subprocess.check_output([sys.executable, __file__], env=environment))
    kernels = every_kernel()
    assert {name for name, _ in seen} == kernels.keys(), kernels.keys() - {name for name, _ in seen}
    # Device functions ask for the device, whatever `compile` was told.
    device = SimpleNamespace(compute_capability=capability)
    import_module("numba.cuda.dispatcher").get_current_device = lambda: device
    for name, types in sorted(seen, key=str):
        code, _ = cuda.compile_ptx(kernels[name].function, types, cc=capability)
        print(f"{name}: {code.count(';')} statements of PTX")


if __name__ == "__main__":
    if sys.argv[1:]:
        compile_all(tuple(map(int, sys.argv[1].split("."))))
    else:
        with steadied():
            sys.stdout.buffer.write(pickle.dumps(launches()))
