"""A module for each command, with its Python function."""
