# graphdis train adgcn-r computers
# Chosen on the validation nodes.
format: 1
model:
  name: adgcn-r
  layers: 2
  iterations: 2
  input_dropout: 0.3
  projection_dropout: 0.2
  lr: 0.02
  weight_decay: 0.002
  alpha: 0.85
  beta: 0.15
  gamma: 0.05
data:
  name: computers
  split: random
  normalize_features: true
train:
  epochs: 120
  patience: 30
  average: 0.8
  select: val_loss
