# graphdis train demonet cora
# Chosen on the validation nodes.
format: 1
model:
  name: demonet
  dropout: 0.8
  lr: 0.01
data:
  name: cora
  split: public
  normalize_features: true
