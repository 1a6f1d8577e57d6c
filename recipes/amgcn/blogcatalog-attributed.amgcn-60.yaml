# graphdis train amgcn blogcatalog-attributed --split amgcn-60
format: 1
model:
  name: amgcn
data:
  name: blogcatalog-attributed
  split: amgcn-60
reference:
  test_accuracy: 0.873
  test_macro_f1: 0.8694
  source: AM-GCN paper, Table 2, 60 labels a class
