"""Graphs, their splits, and where they come from."""
