# graphdis train sgc citeseer
# Chosen on the validation nodes.
format: 1
model:
  name: sgc
  hops: 4
  lr: 0.2
  weight_decay: 0.0002
data:
  name: citeseer
  split: public
  normalize_features: true
train:
  epochs: 100
