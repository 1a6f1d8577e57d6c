# graphdis train adgcn citeseer --split random
format: 1
model:
  name: adgcn
data:
  name: citeseer
  split: random
reference:
  test_accuracy: 0.704
  source: ADGCN paper, Table 2, random split
