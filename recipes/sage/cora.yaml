# graphdis train sage cora
# Chosen on the validation nodes.
format: 1
model:
  name: sage
  dropout: 0.7
  clip: true
data:
  name: cora
  split: public
  normalize_features: true
