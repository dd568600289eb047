"""Starting a session from another's summary, and making forgetting follow the text."""
