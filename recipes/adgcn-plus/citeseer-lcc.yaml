# graphdis train adgcn-plus citeseer-lcc
# Chosen on the validation nodes.
format: 1
model:
  name: adgcn-plus
  own: 0
  near: 0
  similar: 0
  attention_epochs: 0
  component_dim: 8
  hops: 6
  scale: 0.19
  idf: 0.15
  bridge: 0.08
  input_dropout: 0.53
  node_dropout: 0.38
  dropout: 0.18
  consistency: 1.1
  temperature: 0.24
  lr: 0.02
  weight_decay: 0.0011
data:
  name: citeseer-lcc
  split: prognn
train:
  epochs: 250
  patience: 80
  select: val_loss
  average: 0.95
