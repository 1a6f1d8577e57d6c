# graphdis train amgcn uai
# Chosen on the validation nodes.
format: 1
model:
  name: amgcn
  lr: 0.002
  form: code
data:
  name: uai
  split: amgcn-20
train:
  epochs: 150
  patience: 25
