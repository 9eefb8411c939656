"""From the table of predictions to all that is said of it: scores, verdict, weaknesses and the report's sections."""
