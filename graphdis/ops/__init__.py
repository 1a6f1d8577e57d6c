"""Graph operations: each has one plain definition, and a kernel where it pays."""
