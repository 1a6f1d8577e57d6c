# graphdis train sage photo
# Chosen on the validation nodes.
format: 1
model:
  name: sage
  clip: true
  drop_inputs: false
data:
  name: photo
  split: random
train:
  epochs: 200
  patience: 50
