"""Resampling, voting, smoothing, metrics, intervals and feature usage."""
