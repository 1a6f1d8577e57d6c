"""ADGCN+: components, a feature channel, and edges that are weighed by how far they are trusted."""

from .model import AdgcnPlus

__all__ = ["AdgcnPlus"]
