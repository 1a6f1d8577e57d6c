# graphdis run other-models --jobs 2
format: 1
experiment:
  title: "The models that ADGCN's Table 2 lacks, on the public splits"
model:
  name: [grand, gcnii, monet, sage, mixhop, demonet, planetoid, labelprop, labelprop-nl, knn-gcn,
         deepwalk, node2vec, line, gcn-jaccard, gcn-svd, rgcn]
data:
  name: [cora, citeseer]
  split: public
train:
  seeds: 10
where:
  gcnii: {train.seeds: 3}
  deepwalk: {train.seeds: 5}
  node2vec: {train.seeds: 5}
  line: {train.seeds: 5}
