# graphdis train mixhop cora
# Chosen on the validation nodes.
format: 1
model:
  name: mixhop
  weight_decay: 0.01
  dropout: 0.9
data:
  name: cora
  split: public
  normalize_features: true
