"""The kinds of task. Each owns its labels, dev score, decision, metrics and columns."""
