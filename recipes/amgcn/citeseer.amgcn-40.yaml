# graphdis train amgcn citeseer --split amgcn-40
format: 1
model:
  name: amgcn
data:
  name: citeseer
  split: amgcn-40
reference:
  test_accuracy: 0.747
  test_macro_f1: 0.6981
  source: AM-GCN paper, Table 2, 40 labels a class
