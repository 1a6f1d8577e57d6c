# graphdis train appnp cora
# Chosen on the validation nodes.
format: 1
model:
  name: appnp
  dropout: 0.8
  weight_decay: 0.0003
data:
  name: cora
  split: public
  normalize_features: true
