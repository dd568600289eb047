"""Text analysis that the index, the ranker and the summarizers share."""
