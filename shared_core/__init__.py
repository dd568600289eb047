"""ctxwin's core. It imports no framework."""
