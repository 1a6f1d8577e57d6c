# graphdis run adgcn-cost
# Run it on an idle machine. With --device cuda, add gpu_mb to the metrics.
format: 1
experiment:
  title: "ADGCN, Tables 6 and 7: cost"
  metrics: [ms_per_epoch]
data:
  name: [cora, citeseer, pubmed, cs, computers, photo]
train:
  epochs: 30
  patience: 0
variants:
  adgcn: {model.name: adgcn}
  adgcn-r: {model.name: adgcn-r, model.warmup: 0}
  adgcn, no micro: {model.name: adgcn, model.micro: false}
  disengcn: {model.name: disengcn}
  factorgcn: {model.name: factorgcn}
  disgnn: {model.name: disgnn}
