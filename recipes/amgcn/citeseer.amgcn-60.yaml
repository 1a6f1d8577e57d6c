# graphdis train amgcn citeseer --split amgcn-60
format: 1
model:
  name: amgcn
data:
  name: citeseer
  split: amgcn-60
reference:
  test_accuracy: 0.7556
  test_macro_f1: 0.7092
  source: AM-GCN paper, Table 2, 60 labels a class
