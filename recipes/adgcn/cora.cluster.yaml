# graphdis cluster adgcn cora
# What differs from cora.yaml. Chosen by the clusters' scores on the validation nodes.
format: 1
model:
  name: adgcn
  component_dim: 32
  layers: 8
  normalize_last: true
  input_dropout: 0.6
  projection_dropout: 0.85
  dropout: 0.2
  weight_decay: 0.0003
  adversary_weight: 0.03
data:
  name: cora
  split: public
