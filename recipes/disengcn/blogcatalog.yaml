# graphdis train disengcn blogcatalog
# ADGCN's settings, checked on the validation nodes.
format: 1
model:
  name: disengcn
  components: 8
  layers: 1
  neighbours: 10
  bias: true
  input_dropout: 0.65
  projection_dropout: 0
  node_dropout: 0.3
  dropout: 0
  output_dropout: 0.5
  lr: 0.02
  weight_decay: 0.00002
data:
  name: blogcatalog
  split: 0.8
train:
  epochs: 200
  patience: 40
  average: 0.9
