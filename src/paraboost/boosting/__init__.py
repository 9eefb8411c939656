"""AdaBoost.MH and its bandit-accelerated form. Nothing here knows of audio."""
