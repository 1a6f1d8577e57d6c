# graphdis run adgcn-table8 --jobs 2
format: 1
experiment:
  title: "ADGCN, Table 8: label propagation on the refined graph"
  command: refine
model:
  name: adgcn-r
data:
  name: [cora, citeseer, pubmed]
train:
  seeds: 10
where:
  pubmed: {train.seeds: 5}
