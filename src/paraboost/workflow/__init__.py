"""The work folder: the settings that the rules read, the rules' modules, and publishing."""
