# graphdis train amgcn uai
# Chosen on the validation nodes.
format: 1
model:
  name: amgcn
  lr: 0.004
  form: code
  nearest: 12
  input_dropout: 0.9
  dropout: 0.7
  disparity: 0
data:
  name: uai
  split: amgcn-20
train:
  epochs: 200
  patience: 25
  average: 0.8
