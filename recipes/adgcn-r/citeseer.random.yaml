# graphdis train adgcn-r citeseer --split random
format: 1
model:
  name: adgcn-r
data:
  name: citeseer
  split: random
reference:
  test_accuracy: 0.71
  source: ADGCN paper, Table 2, random split
