# graphdis run adgcn-table4 --jobs 2
# The paper does not state the split. Its figures equal those of its random splits.
format: 1
experiment:
  title: "ADGCN, Table 4: the adversary's objective and terms"
  against: both terms objective=vanilla
model:
  name: adgcn
data:
  name: [cora, citeseer, pubmed]
  split: random
train:
  seeds: 10
where:
  pubmed: {train.seeds: 5}
variants:
  both terms: {model.objective: [vanilla, lsgan, wgan-gp]}
  no L_cls: {model.objective: [vanilla, lsgan, wgan-gp], model.component_loss: false}
  no L_adv: {model.adversarial_loss: false}
