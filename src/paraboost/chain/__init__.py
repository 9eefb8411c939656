"""Fitting a system and applying it: the logic that training and prediction share."""
