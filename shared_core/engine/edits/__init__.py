"""Changes to a stored session: forget, pin, replace, and start a new session from its summary."""
