# graphdis run plus-ablation --jobs 2
format: 1
experiment:
  title: "ADGCN+ without each part, clean and on the published 25% graphs"
  against: adgcn-plus
model:
  name: adgcn-plus
data:
  name: [cora-lcc, citeseer-lcc]
train:
  seeds: 5
attack:
  method: metattack
  published: true
  rate: 0.25
variants:
  adgcn-plus: {}
  no trust: {model.tolerance: 1}
  no noise rate for each node: {model.pooling: 1000000}
  no feature edges: {model.bridge: 0}
  no consistency: {model.consistency: 0}
