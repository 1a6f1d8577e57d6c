# graphdis train adgcn-r cora --split random
format: 1
model:
  name: adgcn-r
data:
  name: cora
  split: random
reference:
  test_accuracy: 0.81
  source: ADGCN paper, Table 2, random split
