# graphdis train adgcn-r computers
# Chosen on the validation nodes.
format: 1
model:
  name: adgcn-r
  layers: 4
  iterations: 2
  bias: true
  bias_start: 0.1
  input_dropout: 0.3
  projection_dropout: 0.2
  lr: 0.007
  weight_decay: 0.002
  alpha: 0.85
  beta: 0.15
data:
  name: computers
  split: random
train:
  epochs: 200
  patience: 30
  average: 0.8
