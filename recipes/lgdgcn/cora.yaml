# graphdis train lgdgcn cora
# Chosen on the validation nodes.
format: 1
model:
  name: lgdgcn
  components: 4
  layers: 4
  iterations: 4
  input_dropout: 0.6
  projection_dropout: 0
  dropout: 0.1
  output_dropout: 0.1
  lr: 0.03
  weight_decay: 0.01
  space: 0.5
data:
  name: cora
  split: public
train:
  epochs: 120
  patience: 40
  average: 0.8
