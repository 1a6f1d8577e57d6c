# graphdis train amgcn blogcatalog-attributed
# Chosen on the validation nodes.
format: 1
model:
  name: amgcn
  lr: 0.0007
  weight_decay: 0.0001
  form: code
  input_dropout: 0.5
data:
  name: blogcatalog-attributed
  split: amgcn-20
train:
  epochs: 200
  patience: 25
