# graphdis refine adgcn-r citeseer
# What differs from citeseer.yaml. Chosen by label propagation's accuracy on the validation nodes.
format: 1
model:
  name: adgcn-r
data:
  name: citeseer
  split: public
refine:
  nearest: 6
  gamma: 0.5
