# graphdis train adgcn-plus pubmed
# Chosen on the validation nodes.
format: 1
model:
  name: adgcn-plus
  own: 0
  near: 0
  similar: 0
  attention_epochs: 0
  component_dim: 4
  hops: 10
  scale: 2
  idf: 0.1
  bridge: 0
  input_dropout: 0.8
  node_dropout: 0.55
  dropout: 0.55
  consistency: 2
  temperature: 0.17
  lr: 0.06
  weight_decay: 0.0011
  tolerance: 1
  leeway: 1.2
data:
  name: pubmed
  split: public
train:
  epochs: 250
  patience: 80
  select: val_accuracy
  average: 0.95
