"""The table of clips, how its cells are compared, and its splits."""
