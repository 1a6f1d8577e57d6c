# graphdis train grand citeseer
# Chosen on the validation nodes.
format: 1
model:
  name: grand
  hops: 2
data:
  name: citeseer
  split: public
  normalize_features: true
