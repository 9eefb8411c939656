"""Typical or not, and then which diagnosis."""
