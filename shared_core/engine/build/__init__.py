"""Puts one prompt together from a view: fits it, adds recalled text and applies the provider's rules."""
