# graphdis run amgcn-ablation --jobs 2
format: 1
experiment:
  title: "AM-GCN, Fig. 2: ablation of the two losses"
  against: amgcn
model:
  name: amgcn
data:
  name: [citeseer, uai, acm, blogcatalog-attributed, flickr]
  split: amgcn-20
train:
  seeds: 5
variants:
  neither: {model.consistency: 0, model.disparity: 0}
  disparity only: {model.consistency: 0}
  consistency only: {model.disparity: 0}
  amgcn: {}
