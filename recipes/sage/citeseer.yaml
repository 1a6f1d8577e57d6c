# graphdis train sage citeseer
# Chosen on the validation nodes.
format: 1
model:
  name: sage
  dropout: 0.7
  weight_decay: 0.002
data:
  name: citeseer
  split: public
  normalize_features: true
