# graphdis train factorgcn cora
# Chosen on the validation nodes.
format: 1
model:
  name: factorgcn
  hidden: 144
  dropout: 0.8
  weight_decay: 0.005
data:
  name: cora
  split: public
train:
  average: 0.9
