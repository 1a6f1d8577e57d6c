# graphdis train grand cora
# The authors' settings.
format: 1
model:
  name: grand
  hops: 8
data:
  name: cora
  split: public
  normalize_features: true
