"""The recordings, examples and training behind the detector's learned decisions."""
