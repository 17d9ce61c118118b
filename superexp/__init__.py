"""Train, measure and compare superword tokenizers. What is not exported here is private."""

from superexp._models.loading import load
from superexp._models.tokenizer import Tokenizer
from superexp._runtime.errors import SuperexpError, SuperexpWarning
from superexp._training.api import train
from superexp._training.training import Algorithm, Training
from superexp.algorithms.baselines import Pretrained, Unigram, WordPiece
from superexp.algorithms.boundlessbpe import BoundlessBPE
from superexp.algorithms.bpe import BPE
from superexp.algorithms.random_chunks import RandomChunk, RandomWhitespace
from superexp.algorithms.superbpe import SuperBPE

__version__ = "0.1.0"
__all__ = [
    "BPE",
    "Algorithm",
    "BoundlessBPE",
    "Pretrained",
    "RandomChunk",
    "RandomWhitespace",
    "SuperBPE",
    "SuperexpError",
    "SuperexpWarning",
    "Tokenizer",
    "Training",
    "Unigram",
    "WordPiece",
    "load",
    "train",
]
