"""From a config file to a checked experiment: corpora, targets, splits and systems."""
