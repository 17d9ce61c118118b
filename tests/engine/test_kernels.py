"""The kernels give the same results as plain Python, and with every index checked."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import superexp

_WORK = """
import warnings
from superexp import BPE, BoundlessBPE, FewestTokens, SuperBPE, train
from superexp.algorithms.training import paths, rounds
from superexp.tokenizer.kinds import merge_encoder
from superexp.tokenizer.pretokenize.pretokenizers import NAMED

warnings.simplefilter("ignore")
texts = ["It's the end of the day: 12345 aaaaa...\\r\\n\\n  of them<|endoftext|>中文 ň"] * 2
texts += ["of the end, of the day " * 3] * 2
for algorithm in [
    BPE(convention="boundless"), SuperBPE(transition=265), SuperBPE(transition=265, stage2="paper"),
    SuperBPE(transition=265, stage2="words"), BoundlessBPE(), BoundlessBPE(tau=0.5),
    BoundlessBPE(tau=0.5, deletion="pair"), "random_chunk", "random_whitespace",
]:
    tokenizer = train(texts, algorithm, 300, pretokenizer="script_aware", threads=1)
    print(tokenizer.vocab[256:], tokenizer.encode_batch(texts, special_as_text=False))
merge_encoder._FEWEST_BYTES_FOR_CACHE = 0
print(train(texts, "bpe", 300, threads=1).encode_batch(texts, special_as_text=False))
merge_encoder._FEWEST_BYTES_FOR_BUCKETS = merge_encoder._FEWEST_EARLY_STEPS = 0
texts += ["a\\u200cb\\u200d \\n "]
pattern = NAMED["cl100k"].with_joiners().pattern
tokenizer = train(texts, SuperBPE(transition=265), 300, pretokenizer="regex", pattern=pattern, threads=1)
print(tokenizer.vocab[256:], tokenizer.encode_batch(texts, special_as_text=False))
print(list(map(train(texts, "bpe", 300, threads=1).encode, ["", texts[2] * 2, texts[2], " of" + "the" * 9] * 2)))
rounds._SMALL_TEXT, rounds._FEWEST_COUNTERS, paths._PAIR_SLOTS = 0, 100, 64
texts += [f"{'a' * 30} {number} of the end<|endoftext|> of the day, in the end, " * 9 for number in range(3)]
for algorithm in [SuperBPE(transition=265), BoundlessBPE(), FewestTokens(oversize=1.1)]:
    tokenizer = train(texts, algorithm, 290, min_documents=2, threads=1)
    print(tokenizer.vocab[256:], tokenizer.encode_batch(texts, special_as_text=False))
"""


def run(*arguments, **environment):
    command = [sys.executable, *arguments]
    result = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_without_the_compiler():
    compiled = run("-c", _WORK)
    assert len(compiled.splitlines()) == 15
    assert run("-c", _WORK, NUMBA_DISABLE_JIT="1") == compiled


def test_with_bounds_checks(tmp_path):
    checked = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_OPT": "0", "NUMBA_CACHE_DIR": str(tmp_path)}
    assert run("-c", _WORK, **checked) == run("-c", _WORK)
    files = [
        str(Path(__file__).parents[1] / name) for name in ("engine/test_engine.py", "tokenizer/test_model_file.py")
    ]
    run("-m", "pytest", "-q", "-p", "no:cacheprovider", "-k", "deletions or test_guards or random", *files, **checked)


def test_compiled_kernels_load_without_the_compiler():
    work = """
import sys, superexp
print(superexp.train(["of the end, of the day " * 40], "bpe", 260).encode("the day"), "numba.np.linalg" in sys.modules)
"""
    assert [run("-c", work) for _ in range(2)][1].endswith("] False\n")


def test_where_no_cache_can_be_written(tmp_path, monkeypatch):
    """A file stands in the way of each folder, which stops root too."""
    package = shutil.copytree(
        Path(superexp.__file__).parent, tmp_path / "superexp", ignore=shutil.ignore_patterns("__pycache__")
    )
    for folder in [package, *filter(Path.is_dir, package.rglob("*"))]:
        (folder / "__pycache__").touch()
    monkeypatch.chdir(tmp_path)
    work = """
from superexp.engine import interning
from superexp.engine import strings
print(interning.__file__, interning.distinct(strings.Strings.of([b"a", b"b", b"a"]))[1])
"""
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(package / "__pycache__" / "home"))
    assert run("-c", work, **nowhere) == f"{package / 'engine' / 'interning.py'} [0 1 0]\n"
