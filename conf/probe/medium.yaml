# For a GPU: 27 million parameters besides the embeddings, on about 650 million tokens.
defaults:
  - tiny
  - _self_

text_bytes: 3GB
flops: 2e17
layers: 8
width: 512
heads: 8
context_bytes: 4096
batch: 64
learning_rate: 0.0005
