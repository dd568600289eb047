"""Replays saved conversations through a policy, and draws the result as a web page."""
