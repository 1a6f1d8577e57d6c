"""The built-in plugins: name, "module:Class" and summary. This file imports nothing."""

MODELS = [
    ("adgcn", "adgcn:Adgcn", "Adversarial disentangled GCN (Zheng et al.)"),
    ("adgcn-r", "adgcn:RefiningAdgcn", "ADGCN that refines the graph as it trains"),
    ("gcn", "baselines.gcn:Gcn", "Graph convolutional network (Kipf and Welling, 2017)"),
    ("mlp", "baselines.mlp:Mlp", "Multilayer perceptron, which ignores the edges"),
]
