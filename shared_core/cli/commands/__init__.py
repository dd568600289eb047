"""One folder for each command. Its `__init__` declares the flags, and imports the rest when it runs."""
