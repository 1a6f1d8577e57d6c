# graphdis run plus-channels --jobs 2
format: 1
experiment:
  title: "ADGCN+ without each channel, on graphs whose edges say much and little"
  against: adgcn-plus
model:
  name: adgcn-plus
data:
  name: [cora-ml, amgcn-case2, uai, flickr]
train:
  seeds: 5
  epochs: 150
variants:
  adgcn-plus: {}
  even attention: {model.attention_epochs: 0}
  one component: {model.components: 1, model.component_dim: 64}
  no own: {model.own: 0}
  no near: {model.near: 0}
  no far: {model.far: 0}
  no similar: {model.similar: 0}
where:
  uai: {train.seeds: 3}
  flickr: {train.seeds: 3}
