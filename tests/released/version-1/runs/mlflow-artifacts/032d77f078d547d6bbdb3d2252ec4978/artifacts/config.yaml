vocab: 340
normalizer: none
special_tokens:
- <|endoftext|>
seed: 0
corpus:
  column: text
  unit: block
  encoding: utf-8
  errors: strict
  keep_crlf: false
  quoting: true
  max_bytes: null
  sample: uniform
  heldout: 0.05
  heldout_bytes: 10MB
  eval_path: text.jsonl
  eval_sets: null
  kind: files
  path: text.jsonl
  split: train
export:
  eos: null
  bos: null
  pad: null
  model_max_length: null
  push_to_hub: null
  private: true
tracking:
  uri: null
  experiment: superexp
  sweep: null
runs_dir: runs
overwrite: false
rerun: false
threads: null
memory_limit: null
cache: false
cache_limit: 20GB
algo:
  _target_: superexp.SuperBPE
  transition: 0.8
  stage2: standard
  stage2_pattern: null
  stage2_corpus: null
  stage2_bytes: null
  by_line: false
  base: null
  base_merges: null
  max_words: 4
  colon_guard: true
  cross_lines: false
  max_token_bytes: null
  merge_pattern: \p{L}
  min_count: 2
  convention: null
pretokenizer:
  name: o200k
