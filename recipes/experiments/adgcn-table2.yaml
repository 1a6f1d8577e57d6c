# graphdis run adgcn-table2 --jobs 2
format: 1
experiment:
  title: "ADGCN, Table 2: citation graphs"
  against: adgcn-r
model:
  name: [adgcn, adgcn-r, disengcn, gcn, mlp, chebnet, arma, appnp, sgc, gat, apgcn, ipgdn,
         factorgcn, sgcn, lgdgcn, disgnn]
data:
  name: [cora, citeseer, pubmed]
  split: [public, random]
train:
  seeds: 10
where:
  pubmed: {train.seeds: 5}
