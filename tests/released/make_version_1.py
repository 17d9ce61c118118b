"""Wrote `version-1/`, with the release at commit cd394a0 installed. It is kept as a record: never run it again.

usage: python make_version_1.py OUT    (from an empty folder named /example, for MLflow stores absolute paths)
"""

import json
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import superexp
from superexp import BoundlessBPE, Pretrained, SuperBPE

SENTENCES = [
    "By the way, it's the end of the day, and the state of the union is strong.",
    "In the end, 12345 of them came to the end of the road.\n\nThe rest stayed at home.",
    "Türkmenistan we TÜRKMENISTAN: 中文 is one of the languages of the world.",
    "At the end of the day, all of the people of the town go home.<|endoftext|>By the way...",
]
SAMPLES = ["Of them, it's 2024 at the end of the day.<|endoftext|>  ň 中\r\n", *SENTENCES]
TRAININGS = {
    "bpe": {"algo": "bpe"},
    "bpe-normalised": {"algo": "bpe", "normalizer": "fold", "special_tokens": ["<s>", "<|endoftext|>"]},
    "superbpe": {"algo": SuperBPE(transition=300)},
    "superbpe-paper": {"algo": SuperBPE(transition=300, stage2="paper"), "pretokenizer": "superbpe_paper"},
    "superbpe-pretokens": {"algo": SuperBPE(transition=320, stage2="pretokens")},
    "superbpe-base": {"algo": SuperBPE(base="bpe"), "vocab": 360},
    "boundlessbpe": {"algo": "boundlessbpe"},
    "boundlessbpe-deletions": {"algo": BoundlessBPE(tau=0.9, deletion="pair")},
    "random_chunk": {"algo": "random_chunk"},
    "random_whitespace": {"algo": "random_whitespace", "seed": 1},
    "unigram": {"algo": "unigram"},
    "wordpiece": {"algo": "wordpiece", "vocab": 1024},
    "pretrained": {"algo": Pretrained(name="superbpe/tokenizer.json")},
}

if __name__ == "__main__":
    out, expected = Path(sys.argv[1]), {}
    for name, settings in TRAININGS.items():
        tokenizer = superexp.train(SENTENCES * 2, **{"vocab": 340} | settings)
        tokenizer.save(name)
        expected[name] = {"size": len(tokenizer.vocab), "ids": tokenizer.encode_batch(SAMPLES)}
        expected[name]["decoded"] = tokenizer.decode(expected[name]["ids"][0])
    shutil.copytree(".", out / "tokenizers")
    (out / "expected.json").write_text(json.dumps(expected, ensure_ascii=False) + "\n")
    Path("text.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in SENTENCES * 2))
    settings = ["corpus=files", "corpus.path=text.jsonl", "corpus.eval_path=text.jsonl", "vocab=340", "cache=false"]
    subprocess.run([sys.executable, "-m", "superexp", *settings, "hydra.run.dir=runs/run"], check=True)
    shutil.copy("text.jsonl", out)
    shutil.copytree("runs", out / "runs", ignore=shutil.ignore_patterns("*.db", ".*"))
    (out / "runs/mlflow.sql").write_text("\n".join(sqlite3.connect("runs/mlflow.db").iterdump()) + "\n")
