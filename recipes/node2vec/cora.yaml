# graphdis train node2vec cora
# Chosen on the validation nodes.
format: 1
model:
  name: node2vec
  weight_decay: 0.001
data:
  name: cora
  split: public
