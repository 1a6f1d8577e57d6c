# graphdis run adgcn-table3 --jobs 2
format: 1
experiment:
  title: "ADGCN, Table 3: co-author and co-purchase graphs"
  against: adgcn-r
data:
  name: [cs, computers, photo]
  split: random
train:
  seeds: 5
variants:
  adgcn: {model.name: adgcn}
  adgcn-r: {model.name: adgcn-r}
  disengcn: {model.name: disengcn}
  gcn: {model.name: gcn}
  mlp: {model.name: mlp}
  labelprop: {model.name: labelprop}
  labelprop-nl: {model.name: labelprop-nl}
  arma: {model.name: arma}
  gat: {model.name: gat}
  monet: {model.name: monet}
  sage-mean: {model.name: sage, model.aggregator: mean}
  sage-maxpool: {model.name: sage, model.aggregator: maxpool}
  sage-meanpool: {model.name: sage, model.aggregator: meanpool}
  appnp: {model.name: appnp}
  apgcn: {model.name: apgcn}
  factorgcn: {model.name: factorgcn}
  sgcn: {model.name: sgcn}
  lgdgcn: {model.name: lgdgcn}
