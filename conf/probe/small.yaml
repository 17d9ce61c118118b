# For a GPU, or hours of a CPU: 3.4 million parameters besides the embeddings, on about 100 million tokens.
defaults:
  - tiny
  - _self_

text_bytes: 450MB
flops: 7e15
layers: 4
width: 256
heads: 4
context_bytes: 1024
batch: 64
learning_rate: 0.001
