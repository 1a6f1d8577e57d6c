# graphdis cluster adgcn pubmed
# What differs from pubmed.yaml. Chosen by the clusters' scores on the validation nodes.
format: 1
model:
  name: adgcn
  layers: 10
  normalize_last: true
data:
  name: pubmed
  split: public
