"""Metrics, intervals, paired tests and effect sizes, on plain arrays."""
