# graphdis train deepwalk cora
# Chosen on the validation nodes.
format: 1
model:
  name: deepwalk
  weight_decay: 0.001
data:
  name: cora
  split: public
