# graphdis train amgcn acm --split amgcn-40
format: 1
model:
  name: amgcn
data:
  name: acm
  split: amgcn-40
reference:
  test_accuracy: 0.9076
  test_macro_f1: 0.9066
  source: AM-GCN paper, Table 2, 40 labels a class
