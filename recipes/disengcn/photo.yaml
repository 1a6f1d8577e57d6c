# graphdis train disengcn photo
# ADGCN's settings for this graph, as far as DisenGCN has them.
format: 1
model:
  name: disengcn
  layers: 2
  iterations: 2
  input_dropout: 0.3
  projection_dropout: 0.2
  lr: 0.02
  weight_decay: 0.002
data:
  name: photo
  split: random
  normalize_features: true
train:
  epochs: 120
  patience: 30
  average: 0.8
  select: val_loss
