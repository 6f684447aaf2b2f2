"""The measurements behind speed.py."""
