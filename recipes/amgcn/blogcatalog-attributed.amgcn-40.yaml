# graphdis train amgcn blogcatalog-attributed --split amgcn-40
format: 1
model:
  name: amgcn
data:
  name: blogcatalog-attributed
  split: amgcn-40
reference:
  test_accuracy: 0.8494
  test_macro_f1: 0.8432
  source: AM-GCN paper, Table 2, 40 labels a class
