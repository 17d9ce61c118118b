"""How a vocabulary encodes: one protocol, its kinds, and the public tokenizer that holds one."""
