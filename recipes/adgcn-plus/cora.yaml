# graphdis train adgcn-plus cora
# Chosen on the validation nodes.
format: 1
model:
  name: adgcn-plus
  own: 0
  near: 0
  similar: 0
  attention_epochs: 0
  component_dim: 16
  hops: 8
  scale: 0.5
  idf: 0.3
  bridge: 0.04
  input_dropout: 0.78
  node_dropout: 0.55
  dropout: 0.25
  consistency: 1
  temperature: 0.24
  lr: 0.025
  weight_decay: 0.0022
  tolerance: 1
data:
  name: cora
  split: public
train:
  epochs: 400
  patience: 100
  select: val_loss
  average: 0.95
