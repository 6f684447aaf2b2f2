"""The tasks and the methods of search_quality.py."""
