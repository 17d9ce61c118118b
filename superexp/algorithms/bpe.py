"""Plain byte-level BPE, the baseline."""

from superexp._kernels.merger import Convention, MergeRule
from superexp._models.tokenizer import Tokenizer
from superexp._runtime.settings import Positive
from superexp._training.resources import Cutting
from superexp._training.training import Algorithm, Training


class BPE(Algorithm):
    """Merges the commonest pair inside pretokens, as the trainer of `tokenizers` does."""

    min_count: Positive = 2
    convention: Convention = "huggingface"
    by_line: bool = False

    def train(self, training: Training) -> Tokenizer:
        cutting = Cutting(training._text, training._segmenter, training._pretokenizer, self.by_line)
        rule = MergeRule(convention=self.convention, min_count=self.min_count)
        return training._finish(training._resources.bpe(cutting, training._size, rule), cutting.pretokenizer)
