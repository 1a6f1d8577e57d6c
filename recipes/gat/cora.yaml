# graphdis train gat cora
# Chosen on the validation nodes.
format: 1
model:
  name: gat
  hidden: 128
  dropout: 0.8
  lr: 0.01
data:
  name: cora
  split: public
  normalize_features: true
train:
  epochs: 1000
  average: 0.95
