"""From a config file to a checked experiment: the schema, the grids and the check."""
