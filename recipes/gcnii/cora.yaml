# graphdis train gcnii cora
# The authors' settings.
format: 1
model:
  name: gcnii
  layers: 64
data:
  name: cora
  split: public
  normalize_features: true
