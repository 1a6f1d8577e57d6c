# graphdis train mlp cora
# Chosen on the validation nodes.
format: 1
model:
  name: mlp
  dropout: 0.8
  weight_decay: 0.001
data:
  name: cora
  split: public
  normalize_features: true
