"""Finding events in time, 10 ms at a time."""
