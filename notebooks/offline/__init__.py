"""What lets the notebooks run with no API key: two written chats, and stand-ins for a model."""
