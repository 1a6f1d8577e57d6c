"""Shipped recipes: MODEL/DATASET.yaml."""
