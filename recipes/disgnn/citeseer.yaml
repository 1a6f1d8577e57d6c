# graphdis train disgnn citeseer
# Chosen on the validation nodes.
format: 1
model:
  name: disgnn
  dropout: 0.7
  weight_decay: 0.005
  recovery: 5
data:
  name: citeseer
  split: public
train:
  epochs: 400
  average: 0.9
