"""Shipped recipes, as MODEL/DATASET.yaml, and the published figures."""
