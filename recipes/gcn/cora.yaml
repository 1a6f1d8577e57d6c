# graphdis train gcn cora
# Chosen on the validation nodes.
format: 1
model:
  name: gcn
  dropout: 0.8
data:
  name: cora
  split: public
  normalize_features: true
