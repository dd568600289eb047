"""Turns a session's log into a prompt, and edits the log. `engine.py` runs the stages in order."""
