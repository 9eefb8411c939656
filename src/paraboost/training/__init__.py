"""Resampling, fitting, voting, fusing and selecting, each named after the rule that calls it."""
