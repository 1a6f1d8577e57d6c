# graphdis train adgcn-plus flickr
# Chosen on the validation nodes.
format: 1
model:
  name: adgcn-plus
  component_dim: 8
  far: 0
  attention_epochs: 0
  node_dropout: 0.4
  tolerance: 1
data:
  name: flickr
  split: amgcn-20
train:
  epochs: 200
  patience: 60
