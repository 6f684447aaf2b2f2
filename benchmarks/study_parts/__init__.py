"""The experiments behind studies.py."""
