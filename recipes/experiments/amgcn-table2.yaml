# graphdis run amgcn-table2 --jobs 2
# The paper also has CoraFull: add corafull to the names.
format: 1
experiment:
  title: "AM-GCN, Table 2"
  metrics: [test_accuracy, test_macro_f1]
  against: amgcn
model:
  name: [amgcn, knn-gcn, gcn, deepwalk, line, chebnet, gat, demonet, mixhop]
data:
  name: [citeseer, uai, acm, blogcatalog-attributed, flickr]
  split: [amgcn-20, amgcn-40, amgcn-60]
train:
  seeds: 5
