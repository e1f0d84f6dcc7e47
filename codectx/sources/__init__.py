"""One module for each origin of candidates."""
