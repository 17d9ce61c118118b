# @package _global_
# Which tokenizer gives the better language model? `make table-models` runs the sweep at one scale.
# A seed sets both a chunker's random cuts and the model's random start, so each run trains one model.
table:
  sweeps:
    - seed=0,1,2 probe.budget=text,compute algo=bpe,superbpe,boundlessbpe,random_whitespace,random_chunk probe.seeds=1
  small:
    corpus: corpus=sotu
    sizes: vocab=8k probe=tiny
    needs: trains 30 small models, each for about a minute on one core.
  paper:
    # No paper has measured this. MiniPile is the smaller of the other tables' datasets.
    corpus: corpus=minipile
    sizes: vocab=32k probe=small
    needs: >-
      streams the 6 GB of JeanKaddour/minipile in each of 30 runs, takes about 5 GB of memory, and needs a GPU.
      To download it only once, fetch it with `hf download` and add ARGS=corpus.path=DIR.
