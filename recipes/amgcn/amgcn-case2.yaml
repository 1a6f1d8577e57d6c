# graphdis train amgcn amgcn-case2
# Chosen on the validation nodes.
format: 1
model:
  name: amgcn
  form: code
  nearest: 50
  input_dropout: 0.2
data:
  name: amgcn-case2
  split: public
