# graphdis train sgcn cora
# Chosen on the validation nodes.
format: 1
model:
  name: sgcn
  components: 7
  layers: 12
  iterations: 2
  bias: true
  input_dropout: 0.85
  projection_dropout: 0
  node_dropout: 0.5
  dropout: 0
  output_dropout: 0
  lr: 0.005
  weight_decay: 0.01
data:
  name: cora
  split: public
train:
  epochs: 300
  patience: 80
  average: 0.9
