"""Erasing posts for good, from the database, the releases and Saring's own files."""
