# graphdis run adgcn-ablation --jobs 2
format: 1
experiment:
  title: "ADGCN, Fig. 7: ablation"
  against: adgcn
model:
  name: adgcn
data:
  name: [cora, citeseer]
train:
  seeds: 10
variants:
  neither: {model.micro: false, model.macro: false}
  no micro: {model.micro: false}
  no macro: {model.macro: false}
  adgcn: {}
  adgcn-r: {model.name: adgcn-r}
