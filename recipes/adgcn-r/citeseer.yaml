# graphdis train adgcn-r citeseer
# Chosen on the validation nodes.
format: 1
model:
  name: adgcn-r
  component_dim: 48
  layers: 7
  iterations: 4
  alpha: 0.6
  beta: 0.75
  normalize_last: true
  input_dropout: 0.35
  projection_dropout: 0
  node_dropout: 0.65
  dropout: 0.37
  output_dropout: 0.37
  lr: 0.1
  weight_decay: 0.01
  adversary_weight: 0.03
  gamma: 0.3
data:
  name: citeseer
  split: public
  normalize_features: true
train:
  epochs: 200
  patience: 60
  select: val_loss
  average: 0.98
