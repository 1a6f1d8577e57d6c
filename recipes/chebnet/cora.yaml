# graphdis train chebnet cora
# Chosen on the validation nodes.
format: 1
model:
  name: chebnet
  order: 2
  dropout: 0.8
data:
  name: cora
  split: public
  normalize_features: true
