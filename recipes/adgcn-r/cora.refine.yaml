# graphdis refine adgcn-r cora
# What differs from cora.yaml. Chosen by label propagation's accuracy on the validation nodes.
format: 1
model:
  name: adgcn-r
data:
  name: cora
  split: public
refine:
  nearest: 6
  gamma: 0.8
