"""Prompts as people see them. It lies below the classes that draw themselves with it."""
