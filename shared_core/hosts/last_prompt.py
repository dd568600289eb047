"""Keep the prompt that a host was last given, until any text that it was built from is deleted."""

from shared_core.prompt import Prompt
from shared_core.records import SessionKey
from shared_core.stores.base import Store
from shared_core.window import ContextWindow


def keep_last(window: ContextWindow, prompt: Prompt) -> None:
    """Note that the host was given `prompt`, which `window` built."""
    window._log.last = (prompt, prompt._epoch)


def last_of(window: ContextWindow) -> Prompt | None:
    """The window's last prompt, or None. The store is checked for deletions by any window or process."""
    log = window._log
    if log.last is None:
        return None
    prompt, epoch = log.last
    if window.head().epoch == epoch and quotes_stand(prompt, log.store, log.key):
        return prompt
    log.last = None
    return None


def quotes_stand(prompt: Prompt, store: Store, key: SessionKey) -> bool:
    """Whether `store` still has all that the prompt for `key` recalled from the user's other sessions."""
    if prompt._block is None:
        return True
    return all(
        [entry.message.text for entry in store.fetch(key._replace(session_id=session), [seq])]
        == [quoted.text]
        for (session, seq), quoted in zip(prompt._block.sources, prompt._block.quoted, strict=True)
        if session != key.session_id
    )
