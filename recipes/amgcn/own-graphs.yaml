# For any graph that is no named dataset. Chosen on the validation nodes of eight public graphs.
format: 1
model:
  name: amgcn
  hidden: 64
  embedding: 32
  nearest: 15
  input_dropout: 0.5
  lr: 0.01
