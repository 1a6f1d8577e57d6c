# graphdis train disengcn computers
# ADGCN's settings for this graph, as far as DisenGCN has them.
format: 1
model:
  name: disengcn
  layers: 4
  iterations: 2
  bias: true
  bias_start: 0.1
  input_dropout: 0.3
  projection_dropout: 0.2
  lr: 0.007
  weight_decay: 0.002
data:
  name: computers
  split: random
train:
  epochs: 200
  patience: 30
  average: 0.8
