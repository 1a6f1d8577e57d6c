# For any graph that is no named dataset. Chosen on the validation nodes of eight public graphs.
format: 1
model:
  name: adgcn-plus
  scale: 3
  idf: 0
  bridge: 0
  node_dropout: 0
  consistency: 0
  weight_decay: 0.0007
  input_dropout: 0.3
  dropout: 0.5
train:
  patience: 60
