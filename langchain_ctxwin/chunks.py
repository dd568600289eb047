"""Joins the chunks that a chain streams into its final output."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from langchain_core.messages import AIMessageChunk, BaseMessage
from langchain_core.runnables.utils import AddableDict
from pydantic import BaseModel


def joined(chunks: Sequence[Any]) -> Any:
    """Add `chunks` up. A chunk that is a fuller version of the last, or cannot be added, replaces it."""
    if len(chunks) < 2:
        return chunks[0] if chunks else ""
    if all(isinstance(chunk, AIMessageChunk) for chunk in chunks):
        return chunks[0] + list(chunks[1:])
    if all(isinstance(chunk, AddableDict) for chunk in chunks):
        keys = dict.fromkeys(key for chunk in chunks for key in chunk)
        given = {key: [chunk[key] for chunk in chunks if chunk.get(key) is not None] for key in keys}
        return {key: joined(values) if values else None for key, values in given.items()}
    if _are_drafts(chunks):
        return chunks[-1]
    whole = chunks[0]
    for chunk in chunks[1:]:
        try:
            whole = whole + chunk
        except TypeError:
            whole = chunk
    return whole


def _are_drafts(chunks: Sequence[Any]) -> bool:
    """A JSON parser streams all that it has read so far, and a list parser one item at a time."""
    if not all(isinstance(chunk, list) for chunk in chunks):
        return all(isinstance(chunk, int | float) for chunk in chunks)
    if all(len(chunk) == 1 and isinstance(chunk[0], str | BaseMessage) and chunk[0] for chunk in chunks):
        return False
    return all(_grows(old, new) for old, new in pairwise(chunks))


def _grows(old: Any, new: Any) -> bool:
    if isinstance(old, BaseModel) and isinstance(new, BaseModel):
        return all(
            _grows(getattr(old, name, None), getattr(new, name, None)) for name in old.model_fields_set
        )
    if isinstance(old, dict) and isinstance(new, dict):
        return all(key in new and _grows(value, new[key]) for key, value in old.items())
    if isinstance(old, list) and isinstance(new, list):
        return len(old) <= len(new) and (not old or _grows(old[-1], new[len(old) - 1]))
    if isinstance(old, str) and isinstance(new, str):
        return new.startswith(old[:-1])  # The last character may be half of an escaped pair.
    return not isinstance(old, int) or str(new).startswith(str(old))
