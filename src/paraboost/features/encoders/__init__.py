"""Pretrained speech encoders: their weights, how they are run, and how their layers become features."""
