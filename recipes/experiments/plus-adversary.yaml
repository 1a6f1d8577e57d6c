# graphdis run plus-adversary --jobs 2
format: 1
experiment:
  title: "ADGCN+ against an informed adversary, on cora-lcc"
  command: attack
model:
  name: [adgcn-plus, gcn, mlp]
data:
  name: cora-lcc
train:
  seeds: 3
variants:
  prbcd: {attack.method: prbcd, attack.adaptive: true, attack.steps: 40, attack.rate: [0.05, 0.25]}
  nettack: {attack.method: nettack, attack.flips: [2, 5]}
  dice: {attack.method: dice, attack.rate: [0.05, 0.25]}
  metattack off training nodes: {attack.spare_training: true, attack.rate: [0.05, 0.25]}
