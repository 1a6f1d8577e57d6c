# For any graph that is no named dataset. Chosen on the validation nodes of eight public graphs.
format: 1
model:
  name: adgcn-r
  layers: 3
  iterations: 2
  bias: true
  bias_start: 0.1
  input_dropout: 0.6
  projection_dropout: 0.2
  weight_decay: 0.001
