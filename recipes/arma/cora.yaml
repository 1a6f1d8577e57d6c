# graphdis train arma cora
# Chosen on the validation nodes.
format: 1
model:
  name: arma
  hidden: 32
  dropout: 0.6
data:
  name: cora
  split: public
  normalize_features: true
