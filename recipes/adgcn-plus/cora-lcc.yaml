# graphdis train adgcn-plus cora-lcc
# Chosen on the validation nodes.
format: 1
model:
  name: adgcn-plus
  own: 0
  near: 0
  similar: 0
  attention_epochs: 0
  component_dim: 12
  hops: 11
  scale: 0.78
  idf: 0.42
  bridge: 0.04
  input_dropout: 0.56
  node_dropout: 0.55
  dropout: 0.25
  consistency: 1.9
  temperature: 0.24
  lr: 0.025
  weight_decay: 0.0013
  tolerance: 0.13
  severity: 1.35
  pooling: 7
data:
  name: cora-lcc
  split: prognn
train:
  epochs: 170
  patience: 50
  select: val_loss
  average: 0.95
