"""Decides when old steps leave the prompt, which ones, and what summary stands for them."""
