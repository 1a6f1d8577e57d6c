"""ADGCN: Zheng et al., "Adversarial Graph Disentanglement with Component-specific Aggregation"."""

from .model import Adgcn
from .refinement import RefiningAdgcn

__all__ = ["Adgcn", "RefiningAdgcn"]
