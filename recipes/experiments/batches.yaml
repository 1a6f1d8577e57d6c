# graphdis run batches --jobs 2
format: 1
experiment:
  title: "Mini-batches against the whole graph"
model:
  name: [adgcn, adgcn-r, adgcn-plus, amgcn, gcn, sage, gat]
data:
  name: [pubmed, computers]
train:
  seeds: 3
  batch_size: [0, 128]
