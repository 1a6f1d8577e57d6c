# graphdis run adgcn-multilabel --jobs 2
format: 1
experiment:
  title: "ADGCN, Fig. 6: multi-label graphs, by training share"
  against: adgcn
model:
  name: [adgcn, disengcn, gcn, gat, deepwalk, line, node2vec]
data:
  name: [wikipedia, blogcatalog]
  split: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8]
train:
  seeds: 3
