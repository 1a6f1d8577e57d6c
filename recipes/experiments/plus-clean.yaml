# graphdis run plus-clean --jobs 2
format: 1
experiment:
  title: "ADGCN+ on clean graphs"
model:
  name: adgcn-plus
data:
  name: [cora, citeseer, pubmed, cs, computers, photo, uai, acm, blogcatalog-attributed, flickr]
train:
  seeds: 5
where:
  cora: {train.seeds: 10}
  citeseer: {train.seeds: 10}
  uai: {train.seeds: 10}
  acm: {train.seeds: 10}
