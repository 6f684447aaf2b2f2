"""Simulated machines, their faults and their lives."""
