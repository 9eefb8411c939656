"""Tables, audio, events, feature files, splits, the demo voices and downloads."""
