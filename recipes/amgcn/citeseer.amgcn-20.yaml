# graphdis train amgcn citeseer --split amgcn-20
format: 1
model:
  name: amgcn
data:
  name: citeseer
  split: amgcn-20
reference:
  test_accuracy: 0.731
  test_macro_f1: 0.6842
  source: AM-GCN paper, Table 2, 20 labels a class
