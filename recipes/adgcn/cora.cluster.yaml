# graphdis cluster adgcn cora
# What differs from cora.yaml. Chosen by the clusters' scores on the validation nodes.
format: 1
model:
  name: adgcn
  layers: 8
  normalize_last: true
  input_dropout: 0.6
  weight_decay: 0.0003
  adversary_weight: 0.03
data:
  name: cora
  split: public
