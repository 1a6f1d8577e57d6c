# graphdis train amgcn acm
# Chosen on the validation nodes.
format: 1
model:
  name: amgcn
  lr: 0.0007
  weight_decay: 0.005
  form: code
  input_dropout: 0.8
  consistency: 5
data:
  name: acm
  split: amgcn-20
train:
  epochs: 200
  patience: 25
reference:
  test_accuracy: 0.904
  test_macro_f1: 0.9043
  source: AM-GCN paper, Table 2, 20 labels a class
