"""The disentangled comparison methods, and the network that they share with ADGCN."""
