"""Using every core: threads for kernels, and processes for work that needs the interpreter."""
