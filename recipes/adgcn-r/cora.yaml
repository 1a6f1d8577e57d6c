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
  bias_start: 0.3
  input_dropout: 0.8
  projection_dropout: 0.7
  node_dropout: 0.4
  dropout: 0
  output_dropout: 0.3
  lr: 0.004
  weight_decay: 0.003
  adversary_weight: 0.4
  adversary_nodes: 256
  gamma: 0.3
data:
  name: cora
  split: public
train:
  epochs: 400
  patience: 100
  average: 0.97
