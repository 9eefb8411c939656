"""Decoding, preparing and degrading recordings, and finding speech. It knows nothing of labels."""
