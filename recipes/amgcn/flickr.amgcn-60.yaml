# graphdis train amgcn flickr --split amgcn-60
format: 1
model:
  name: amgcn
data:
  name: flickr
  split: amgcn-60
reference:
  test_accuracy: 0.821
  test_macro_f1: 0.8181
  source: AM-GCN paper, Table 2, 60 labels a class
