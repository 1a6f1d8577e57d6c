# graphdis run adgcn-weights --jobs 2
format: 1
experiment:
  title: "ADGCN, Fig. 14: lambda and eta, m and gamma on Cora"
data:
  name: cora
train:
  seeds: 5
variants:
  adversary:
    model.name: adgcn
    model.adversary_weight: [0.1, 1, 10]
    model.component_weight: [0.1, 1, 10]
  refinement:
    model.name: adgcn-r
    model.core_limit: 3000
    model.core_share: [0.05, 0.2, 0.8]
    model.gamma: [0.1, 0.5, 0.9]
