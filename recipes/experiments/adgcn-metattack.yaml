# graphdis run adgcn-metattack --jobs 2
format: 1
experiment:
  title: "ADGCN, Fig. 12: Pro-GNN's published metattack graphs"
  against: gcn
model:
  name: [adgcn-plus, adgcn, adgcn-r, gcn, gat, rgcn, gcn-jaccard, gcn-svd]
data:
  name: [cora-lcc, citeseer-lcc, pubmed]
train:
  seeds: 10
attack:
  method: metattack
  published: true
  rate: [0.05, 0.1, 0.15, 0.2, 0.25]
where:
  pubmed: {train.seeds: 3}
