"""Feature sets and the feature store. Nothing here knows of labels."""
