"""What a trained model found: clusters, components and a better graph."""
