# graphdis train adgcn wikipedia
# Chosen on the validation nodes.
format: 1
model:
  name: adgcn
  components: 8
  layers: 1
  neighbours: 32
  empty_slots: false
  normalize_last: true
  bias: true
  input_dropout: 0.2
  projection_dropout: 0
  dropout: 0.45
  output_dropout: 0.45
  lr: 0.08
  weight_decay: 0.00025
  adversary_weight: 0.001
  balance: 0.45
data:
  name: wikipedia
  split: 0.8
train:
  epochs: 300
  patience: 80
  select: val_f1
  average: 0.9
