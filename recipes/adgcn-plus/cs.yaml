# graphdis train adgcn-plus cs
# Chosen on the validation nodes.
format: 1
model:
  name: adgcn-plus
  component_dim: 8
  far: 0
  attention_epochs: 0
  node_dropout: 0.4
  tolerance: 1
  own: 0.3
  similar: 0.5
  bridge: 0
  scale: 3
data:
  name: cs
  split: random
train:
  epochs: 150
  patience: 60
