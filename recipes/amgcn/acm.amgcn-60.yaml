# graphdis train amgcn acm --split amgcn-60
format: 1
model:
  name: amgcn
data:
  name: acm
  split: amgcn-60
reference:
  test_accuracy: 0.9142
  test_macro_f1: 0.9136
  source: AM-GCN paper, Table 2, 60 labels a class
