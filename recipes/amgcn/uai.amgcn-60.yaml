# graphdis train amgcn uai --split amgcn-60
format: 1
model:
  name: amgcn
data:
  name: uai
  split: amgcn-60
reference:
  test_accuracy: 0.744
  test_macro_f1: 0.6599
  source: AM-GCN paper, Table 2, 60 labels a class
