# graphdis train amgcn uai --split amgcn-40
format: 1
model:
  name: amgcn
data:
  name: uai
  split: amgcn-40
reference:
  test_accuracy: 0.7314
  test_macro_f1: 0.6488
  source: AM-GCN paper, Table 2, 40 labels a class
