"""Attacks: ordered flips of edges or features."""
