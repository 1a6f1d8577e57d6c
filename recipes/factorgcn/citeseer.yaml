# graphdis train factorgcn citeseer
# Chosen on the validation nodes.
format: 1
model:
  name: factorgcn
  dropout: 0.7
  weight_decay: 0.02
data:
  name: citeseer
  split: public
train:
  average: 0.9
