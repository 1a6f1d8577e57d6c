# graphdis train apgcn citeseer
# Chosen on the validation nodes.
format: 1
model:
  name: apgcn
  dropout: 0.5
  weight_decay: 0.001
data:
  name: citeseer
  split: public
  normalize_features: true
