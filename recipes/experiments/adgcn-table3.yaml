# graphdis run adgcn-table3 --jobs 2
format: 1
experiment:
  title: "ADGCN, Table 3: co-author and co-purchase graphs"
  against: adgcn-r
model:
  name: [adgcn, adgcn-r, disengcn, gcn, mlp, labelprop, labelprop-nl, arma, gat, monet, sage, appnp,
         apgcn, factorgcn, sgcn, lgdgcn]
  aggregator: [mean, maxpool, meanpool]
data:
  name: [cs, computers, photo]
  split: random
train:
  seeds: 5
