"""Readers of tables, event labels and feature files."""
