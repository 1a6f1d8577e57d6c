# graphdis train adgcn cora --split random
format: 1
model:
  name: adgcn
data:
  name: cora
  split: random
reference:
  test_accuracy: 0.808
  source: ADGCN paper, Table 2, random split
