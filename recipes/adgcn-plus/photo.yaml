# graphdis train adgcn-plus photo
# Chosen on the validation nodes.
format: 1
model:
  name: adgcn-plus
  own: 0.15
  similar: 0
  attention_epochs: 0
  component_dim: 8
  bridge: 0.3
  node_dropout: 0.6
  tolerance: 1
  lr: 0.04
  far: 0
  consistency: 1
  scale: 2
  temperature: 0.5
  input_dropout: 0.2
data:
  name: photo
  split: random
train:
  epochs: 150
  patience: 60
  select: val_loss
