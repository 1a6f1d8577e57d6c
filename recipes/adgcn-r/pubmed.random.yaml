# graphdis train adgcn-r pubmed --split random
format: 1
model:
  name: adgcn-r
data:
  name: pubmed
  split: random
reference:
  test_accuracy: 0.799
  source: ADGCN paper, Table 2, random split
