# graphdis train monet cora
# Chosen on the validation nodes.
format: 1
model:
  name: monet
  dropout: 0.7
data:
  name: cora
  split: public
  normalize_features: true
