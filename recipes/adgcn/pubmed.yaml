# graphdis train adgcn pubmed
# Chosen on the validation nodes.
format: 1
model:
  name: adgcn
  component_dim: 9
  layers: 19
  iterations: 2
  alpha: 0.24
  beta: 0.7
  bias: true
  bias_start: 0.1
  input_dropout: 0.7
  projection_dropout: 0.33
  node_dropout: 0.1
  dropout: 0
  output_dropout: 0.065
  lr: 0.0054
  weight_decay: 0.0033
  adversary_weight: 0.03
data:
  name: pubmed
  split: public
  normalize_features: true
train:
  epochs: 150
  patience: 40
