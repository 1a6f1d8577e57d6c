# graphdis train mlp pubmed
# Chosen on the validation nodes.
format: 1
model:
  name: mlp
  dropout: 0.7
  weight_decay: 0.002
data:
  name: pubmed
  split: public
  normalize_features: true
