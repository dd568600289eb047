"""The sentence scorer's model-labelled sentences, and the fitting of its weights."""
