# graphdis train adgcn-plus polblogs
# Chosen on the validation nodes.
format: 1
model:
  name: adgcn-plus
  own: 0
  near: 0
  similar: 0
  attention_epochs: 0
  component_dim: 8
  hops: 4
  pooling: 40
  severity: 3
  labels: 30
  consistency: 0
  communities: true
data:
  name: polblogs
  split: prognn
train:
  epochs: 20
