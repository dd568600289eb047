"""What providers accept: their formats, and their rules for a list of messages."""
