# graphdis train adgcn-r pubmed
# Chosen on the validation nodes.
format: 1
model:
  name: adgcn-r
  component_dim: 16
  layers: 12
  iterations: 2
  alpha: 0.7
  beta: 0.85
  normalize_last: true
  lr: 0.006
  weight_decay: 0.008
  dropout: 0.25
  input_dropout: 0.4
  node_dropout: 0.05
  adversary_weight: 0.06
  gamma: 0.3
data:
  name: pubmed
  split: public
  normalize_features: true
train:
  epochs: 150
  patience: 50
  select: val_loss
  average: 0.8
reference:
  test_accuracy: 0.804
  source: ADGCN paper, Table 2, fixed split
