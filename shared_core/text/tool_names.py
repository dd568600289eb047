"""The names of the tools with which a model searches and reads its own history."""

SEARCH, READ = "search_history", "read_message"
