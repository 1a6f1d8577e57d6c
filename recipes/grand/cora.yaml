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
reference:
  test_accuracy: 0.854
  source: Feng et al. 2020, public split
