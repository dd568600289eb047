"""The programs behind docs/figures.md. Run `python -m benchmarks --help` in a clone."""
