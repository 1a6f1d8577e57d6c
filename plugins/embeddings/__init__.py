"""Models that classify skip-gram embeddings of the nodes."""
