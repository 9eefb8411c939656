"""A class for each kind of task, which reads its labels, learns, decides and is scored. Nothing else tests a kind."""
