# For any graph that is no named dataset. Chosen on the validation nodes of eight public graphs.
format: 1
model:
  name: adgcn-plus
  scale: 3
  node_dropout: 0
  consistency: 0
  tolerance: 0.4
