# graphdis run adgcn-table5 --jobs 2
format: 1
experiment:
  title: "ADGCN, Table 5: clustering"
  command: cluster
  against: adgcn
model:
  name: [adgcn, disengcn, gcn, chebnet, gat, ipgdn, factorgcn]
data:
  name: [cora, citeseer, pubmed]
train:
  seeds: 10
where:
  pubmed: {train.seeds: 5}
