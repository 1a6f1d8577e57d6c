# graphdis run amgcn-cases --jobs 2
format: 1
experiment:
  title: "AM-GCN: the two case studies"
  against: amgcn
model:
  name: [amgcn, gcn, mlp, deepwalk]
data:
  name: [amgcn-case1, amgcn-case2]
train:
  seeds: 5
