# graphdis train adgcn-plus acm
# Chosen on the validation nodes.
format: 1
model:
  name: adgcn-plus
  component_dim: 8
  node_dropout: 0.4
  tolerance: 1
data:
  name: acm
  split: amgcn-20
train:
  epochs: 200
  patience: 60
