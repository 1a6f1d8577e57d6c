# graphdis train adgcn-plus citeseer-lcc
# Chosen on the validation nodes.
format: 1
model:
  name: adgcn-plus
  own: 0
  near: 0
  similar: 0
  attention_epochs: 0
  component_dim: 12
  hops: 6
  scale: 0.18
  idf: 0.02
  bridge: 0.14
  input_dropout: 0.48
  node_dropout: 0.38
  dropout: 0.18
  consistency: 0.65
  temperature: 0.24
  lr: 0.02
  weight_decay: 0.0007
  tolerance: 0.26
  severity: 1.4
  pooling: 1.3
data:
  name: citeseer-lcc
  split: prognn
train:
  epochs: 170
  patience: 50
  select: val_loss
  average: 0.95
