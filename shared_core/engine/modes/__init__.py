"""The standard and task modes, and `open_log`, which chooses between them."""

from shared_core.engine.log import Log
from shared_core.engine.modes.standard import StandardMode
from shared_core.engine.modes.task.mode import TaskMode
from shared_core.options.settings import Settings
from shared_core.policies import TaskPolicy
from shared_core.records import SessionKey
from shared_core.stores.base import Store


def open_log(store: Store, key: SessionKey, settings: Settings) -> Log:
    """A session's log, in the mode that its policy calls for."""
    return Log(
        store, key, settings, TaskMode() if isinstance(settings.policy, TaskPolicy) else StandardMode()
    )
