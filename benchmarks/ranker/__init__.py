"""Fits the weights of recall's scorer: `python -m benchmarks.ranker --data FOLDER`."""
