"""The work folder: the settings that jobs read, their sizes, and the way from there to the results."""
