# graphdis train adgcn-r cora
# Chosen on the validation nodes.
format: 1
model:
  name: adgcn-r
  component_dim: 16
  layers: 14
  iterations: 2
  alpha: 0.12
  beta: 0.7
  bias: true
  bias_start: 0.03
  lr: 0.01
  weight_decay: 0.0003
  input_dropout: 0.66
  projection_dropout: 0.88
  node_dropout: 0.15
  dropout: 0
  output_dropout: 0.3
  gamma: 0.3
data:
  name: cora
  split: public
  normalize_features: true
train:
  epochs: 300
  patience: 60
  average: 0.9
