# graphdis train gcnii citeseer
# Chosen on the validation nodes.
format: 1
model:
  name: gcnii
  layers: 16
data:
  name: citeseer
  split: public
  normalize_features: true
