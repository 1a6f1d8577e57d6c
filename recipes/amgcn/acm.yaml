# graphdis train amgcn acm
# Chosen on the validation nodes.
format: 1
model:
  name: amgcn
  lr: 0.0007
  weight_decay: 0.005
  form: code
  input_dropout: 0.8
  dropout: 0.8
data:
  name: acm
  split: amgcn-20
train:
  epochs: 200
  patience: 25
