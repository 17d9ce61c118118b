_target_: superexp.FewestTokens
candidates: superbpe # An algorithm's name, or that and its settings: {name: superbpe, stage2: words}.
oversize: 4 # How many times vocab the candidates are.
