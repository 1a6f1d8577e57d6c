# graphdis train amgcn flickr --split amgcn-40
format: 1
model:
  name: amgcn
data:
  name: flickr
  split: amgcn-40
reference:
  test_accuracy: 0.8006
  test_macro_f1: 0.7936
  source: AM-GCN paper, Table 2, 40 labels a class
