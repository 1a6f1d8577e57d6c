# graphdis train appnp citeseer
# Chosen on the validation nodes.
format: 1
model:
  name: appnp
  dropout: 0.5
  weight_decay: 0.001
data:
  name: citeseer
  split: public
  normalize_features: true
