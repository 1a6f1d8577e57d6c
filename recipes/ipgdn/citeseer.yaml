# graphdis train ipgdn citeseer
# Chosen on the validation nodes.
format: 1
model:
  name: ipgdn
  component_dim: 48
  layers: 7
  iterations: 4
  input_dropout: 0.35
  projection_dropout: 0
  node_dropout: 0.65
  dropout: 0.37
  output_dropout: 0.37
  lr: 0.1
  weight_decay: 0.01
data:
  name: citeseer
  split: public
  normalize_features: true
train:
  epochs: 200
  patience: 60
  select: val_loss
  average: 0.98
