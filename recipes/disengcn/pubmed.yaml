# graphdis train disengcn pubmed
# ADGCN's settings for this graph, as far as DisenGCN has them.
format: 1
model:
  name: disengcn
  component_dim: 9
  layers: 19
  iterations: 2
  bias: true
  bias_start: 0.1
  input_dropout: 0.7
  projection_dropout: 0.33
  node_dropout: 0.1
  dropout: 0
  output_dropout: 0.065
  lr: 0.0054
  weight_decay: 0.0033
data:
  name: pubmed
  split: public
  normalize_features: true
train:
  epochs: 150
  patience: 40
