# graphdis train adgcn-plus acm
# Chosen on the validation nodes.
format: 1
model:
  name: adgcn-plus
  component_dim: 8
  node_dropout: 0.4
  tolerance: 1
  attention_epochs: 0
  far: 0
  own: 0
  scale: 0.3
  leeway: 1.05
  consistency: 3
  nearest: 4
data:
  name: acm
  split: amgcn-20
train:
  epochs: 200
  patience: 60
  select: val_loss
  average: 0.95
