"""Event labels: from their files to each clip, and back."""
