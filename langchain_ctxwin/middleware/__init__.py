"""ctxwin in `create_agent`. Only this part of the adapter needs the package `langchain`."""

try:
    from langchain.agents.middleware.types import ExtendedModelResponse  # noqa: F401
except ImportError as error:
    raise ImportError(
        "ContextWindowMiddleware needs the package langchain, 1.2.9 or later. "
        "Install it with: pip install -U langchain"
    ) from error

from langchain_ctxwin.middleware.hooks import ContextWindowMiddleware

__all__ = ["ContextWindowMiddleware"]
