"""Errors, limits, files, and the few types that every layer shares."""
