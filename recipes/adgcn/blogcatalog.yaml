# graphdis train adgcn blogcatalog
# Chosen on the validation nodes.
format: 1
model:
  name: adgcn
  components: 8
  layers: 1
  neighbours: 10
  empty_slots: false
  normalize_last: true
  bias: true
  input_dropout: 0.65
  projection_dropout: 0
  node_dropout: 0.3
  dropout: 0.5
  output_dropout: 0.5
  lr: 0.02
  weight_decay: 0.00002
  adversary_weight: 0.001
  balance: 0.3
data:
  name: blogcatalog
  split: 0.8
train:
  epochs: 300
  patience: 40
  select: val_f1
  average: 0.9
