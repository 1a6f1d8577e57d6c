# graphdis train planetoid cora
# Chosen on the validation nodes.
format: 1
model:
  name: planetoid
  label_share: 0.002
data:
  name: cora
  split: public
