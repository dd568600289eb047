"""The terms that the search index stores. Changing how a text becomes terms changes the stored format."""
