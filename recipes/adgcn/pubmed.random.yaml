# graphdis train adgcn pubmed --split random
format: 1
model:
  name: adgcn
data:
  name: pubmed
  split: random
reference:
  test_accuracy: 0.792
  source: ADGCN paper, Table 2, random split
