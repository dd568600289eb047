"""A window as JSON data, for hosts that save and restore their memory."""

from shared_core.hosts.snapshots.snapshot import Snapshot, snapshot

__all__ = ["Snapshot", "snapshot"]
