"""The detector of damaged parts: a few measures that suit any machine, and a learned decision."""
