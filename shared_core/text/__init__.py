"""Text utilities that the search index, recall, the summarizers and the engine share. None calls a model.

- `index/` turns a message into the terms that are stored for search.
- `cues/` classifies a sentence by its wording: a rule, a fact, a request and so on.
- `speech`, `attachments` and `sentences` get a message's text and split it.
- `values`, `spans`, `dates` and `keywords` find things in text; `copies` and `cohesion` compare texts.
- `shrink` shortens text to a token limit, with `fit`, `excerpt` and `shrink_json`.
- `secrets`, `quotes` and `fence` make text safe to quote in a prompt.
"""
