"""Keeps a session's messages in a history object that the user's own code owns."""
