"""The jobs that an experiment needs, named after all that decides their results, and the folder they fill."""
