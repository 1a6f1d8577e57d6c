# graphdis train disengcn wikipedia
# ADGCN's settings, checked on the validation nodes.
format: 1
model:
  name: disengcn
  components: 8
  layers: 1
  neighbours: 32
  bias: true
  input_dropout: 0.2
  projection_dropout: 0
  dropout: 0
  output_dropout: 0.5
  lr: 0.08
  weight_decay: 0.00025
  balance: 0.45
data:
  name: wikipedia
  split: 0.8
train:
  epochs: 200
  patience: 40
  average: 0.9
