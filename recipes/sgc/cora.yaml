# graphdis train sgc cora
# Chosen on the validation nodes.
format: 1
model:
  name: sgc
  hops: 5
  lr: 0.2
  weight_decay: 0.000013
data:
  name: cora
  split: public
  normalize_features: true
train:
  epochs: 100
