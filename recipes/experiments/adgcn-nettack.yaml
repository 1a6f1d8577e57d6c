# graphdis run adgcn-nettack --jobs 2
format: 1
experiment:
  title: "ADGCN, Fig. 12: Pro-GNN's published nettack graphs"
  against: gcn
model:
  name: [adgcn-plus, adgcn, adgcn-r, gcn, gat, rgcn, gcn-jaccard, gcn-svd]
data:
  name: [cora-lcc, citeseer-lcc, pubmed]
train:
  seeds: 10
attack:
  method: nettack
  published: true
  flips: [1, 2, 3, 4, 5]
where:
  pubmed: {train.seeds: 3}
