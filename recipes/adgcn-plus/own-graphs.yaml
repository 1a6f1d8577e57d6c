# For any graph that is no named dataset. Chosen on the validation nodes of eight public graphs.
format: 1
model:
  name: adgcn-plus
  scale: 1.5
  idf: 0
  bridge: 0
  node_dropout: 0
  consistency: 0
  weight_decay: 0.001
