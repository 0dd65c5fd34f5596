"""Speed, memory and quality beside rival tools. Run `python -m benchmarks --help`."""
