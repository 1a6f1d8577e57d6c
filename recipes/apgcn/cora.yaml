# graphdis train apgcn cora
# Chosen on the validation nodes.
format: 1
model:
  name: apgcn
  weight_decay: 0.002
data:
  name: cora
  split: public
  normalize_features: true
