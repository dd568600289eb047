"""Turns messages into the terms that the search index stores. A change here changes the stored format.

`passages` splits a message, `words` stems its words (with `chunks`, `language`, `stopwords` and `affixes`),
`traits` and `marks` flag each passage, and `postings` packs the result into integers.
"""
