"""ADGCN+, graphdis's own model: it weighs each edge by trust, and each source by attention."""

from .model import AdgcnPlus

__all__ = ["AdgcnPlus"]
