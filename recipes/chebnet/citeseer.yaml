# graphdis train chebnet citeseer
# Chosen on the validation nodes.
format: 1
model:
  name: chebnet
  dropout: 0.6
  weight_decay: 0.1
data:
  name: citeseer
  split: public
train:
  average: 0.9
