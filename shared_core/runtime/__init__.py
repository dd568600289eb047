"""Threads, events and caches: what the other packages need of the running process."""
