# graphdis run adgcn-sensitivity --jobs 2
format: 1
experiment:
  title: "ADGCN, Fig. 13: depth, rounds and width on Cora"
model:
  name: [adgcn, disengcn]
data:
  name: cora
train:
  seeds: 5
variants:
  depth: {model.layers: [1, 2, 4, 8, 16]}
  rounds: {model.iterations: [1, 2, 4, 8]}
  width: {model.component_dim: [8, 16, 32]}
