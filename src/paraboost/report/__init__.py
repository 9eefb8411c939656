"""Drawing what the `score` rule wrote: figures, tables as CSV and LaTeX, and the page."""
