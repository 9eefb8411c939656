"""`paraboost.run`: the workflow, from Python."""
