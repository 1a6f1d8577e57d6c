# graphdis train amgcn citeseer
# Chosen on the validation nodes of amgcn-20.
format: 1
model:
  name: amgcn
  lr: 0.0007
  weight_decay: 0.005
  form: code
  input_dropout: 0.8
  dropout: 0.8
data:
  name: citeseer
  split: public
train:
  epochs: 200
  patience: 25
