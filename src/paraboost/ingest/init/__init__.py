"""`paraboost init`: the only place that guesses."""
