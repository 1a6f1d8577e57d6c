# graphdis train amgcn citeseer
# Chosen on the validation nodes of amgcn-20.
format: 1
model:
  name: amgcn
  lr: 0.0004
  weight_decay: 0.005
  form: code
  hidden: 256
  embedding: 128
  nearest: 10
  input_dropout: 0.8
  dropout: 0.8
  consistency: 5
  disparity: 0.2
data:
  name: citeseer
  split: public
train:
  epochs: 200
  patience: 25
