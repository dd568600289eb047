"""What the benchmarks raise."""

from shared_core import CtxwinError


class BenchmarkError(CtxwinError):
    """A benchmark cannot run as it was asked to."""
