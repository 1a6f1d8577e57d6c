# graphdis train gcn-svd cora-lcc
# The network of Pro-GNN's benchmark (Jin et al. 2020), so that scores compare with its tables.
format: 1
model:
  name: gcn-svd
  hidden: 16
  drop_inputs: false
data:
  name: cora-lcc
  split: prognn
train:
  epochs: 200
  patience: 0
