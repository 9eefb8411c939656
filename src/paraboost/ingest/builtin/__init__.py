"""The corpora that a config names with `builtin`."""
