# graphdis train adgcn-plus pubmed --split prognn
# What differs from pubmed.yaml: this split is for attacked graphs, so edges are judged.
format: 1
model:
  name: adgcn-plus
  tolerance: 0.15
data:
  name: pubmed
  split: prognn
