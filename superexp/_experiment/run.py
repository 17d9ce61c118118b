"""One run, from top to bottom: train, save, measure, write."""

import math
import time
from dataclasses import dataclass, field
from pathlib import Path

from superexp._corpus.text import Text
from superexp._evaluation import plots
from superexp._evaluation.evaluation import Evaluation
from superexp._evaluation.passages import cut, passages
from superexp._experiment import compiling
from superexp._experiment.settings import RunSettings
from superexp._experiment.texts import Texts, bytes_by_source
from superexp._models.tokenizer import Tokenizer
from superexp._runtime.atomic import atomic_write, write_text
from superexp._runtime.errors import warn
from superexp._runtime.memory import PeakMemory
from superexp._tracking.record import CONFIG_FILE, Record, clear_results
from superexp._tracking.store import CURVE, as_key
from superexp._training.resources import Resources
from superexp._training.training import ChunkLengths, Training

_MOST_SOURCE_METRICS = 20


@dataclass
class Run:
    settings: RunSettings
    texts: Texts
    resources: Resources
    record: Record
    folder: Path
    _written: set[str] = field(default_factory=set)

    def carry_out(self, config: str) -> list[str]:
        """Fill the record and the folder, and return a sample sentence cut into tokens."""
        with PeakMemory() as memory:
            self.texts.check_evaluation()
            training = Training(self.texts.training, self.settings.recipe, self.resources)
            tokenizer = self._train(training)
            clear_results(self.folder, self._written)
            write_text(self.folder / CONFIG_FILE, config)
            tokenizer.save(self.folder / "tokenizer")
            if self.settings.algorithm.learns_from_text:
                self._count("train", self.texts.training)
            if training._second_text:
                self._count("stage2", training._second_text)
            with self.resources.progress.step("Measuring", None, "bytes"):
                self._measure(tokenizer)
        self.record.metrics["peak_memory_mb"] = memory.bytes / 1e6
        self.record.write(self.folder)
        sample = passages(next(iter(self.texts.evaluation or self.texts.training)), 1, 160)[0]
        return cut(tokenizer, sample)

    def _write(self, name: str, content: bytes) -> None:
        with atomic_write(self.folder / name) as draft:
            draft.write_bytes(content)
        self._written.add(name)

    def _train(self, training: Training) -> Tokenizer:
        plotting = 0.0

        def plot_chunks(lengths: ChunkLengths) -> None:
            nonlocal plotting
            begun = time.perf_counter()
            self._write("plots/chunk_lengths.png", plots.chunk_lengths(self.record.name, lengths))
            plotting += time.perf_counter() - begun

        training._on_chunks = plot_chunks
        with compiling.timed() as compile_seconds, PeakMemory() as memory:
            started = time.perf_counter()
            tokenizer = training._run(self.settings.algorithm)
            seconds = time.perf_counter() - started - plotting
        if self.settings.algorithm.learns_from_text:
            hits = self.resources.cache.hits if self.resources.cache else 0
            self.record.metrics |= {"train_seconds": seconds, "compile_seconds": compile_seconds(), "cache_hits": hits}
            self.record.metrics["train_memory_mb"] = (memory.bytes - memory.at_start) / 1e6
            self.record.tags["cached"] = "true" if hits else "false"
        self.record.metrics |= {as_key(name): value for name, value in training._facts.items() if math.isfinite(value)}
        return tokenizer

    def _count(self, stage: str, text: Text) -> None:
        statistics, metrics = text.statistics, self.record.metrics
        sources = self.record.details.bytes_by_source[stage] = bytes_by_source(statistics)
        metrics |= {
            f"{stage}_documents": statistics.documents,
            f"{stage}_bytes": statistics.bytes,
            f"{stage}_skipped": statistics.skipped,
        }
        if 1 < len(sources) <= _MOST_SOURCE_METRICS:
            metrics |= {f"{stage}_bytes/{as_key(source)}": size for source, size in sources.items()}
        self.record.tags[f"{stage}_fingerprint"] = statistics.fingerprint

    def _measure(self, tokenizer: Tokenizer) -> None:
        texts, record, trains = self.texts, self.record, self.settings.algorithm.learns_from_text
        study = Evaluation(
            tokenizer, record.details, int(record.metrics["transition"]) if "transition" in record.metrics else None
        )
        if texts.evaluation:
            study.evaluate(texts.evaluation, self.settings.recipe.vocab if trains else len(tokenizer.vocab))
            record.tags["eval_fingerprint"] = texts.evaluation_fingerprint
        elif self.settings.evaluation.heldout and not texts.sets:
            warn(
                "no document was held out, so only the vocabulary is measured; set corpus.eval_path, "
                "a smaller corpus.unit, or a larger corpus.heldout or corpus.heldout_bytes"
            )
        study.evaluate_sets(texts.sets)
        record.tags |= {f"{name}/eval_fingerprint": text.statistics.fingerprint for name, text in texts.sets.items()}
        if tokenizer._normalizer:
            study.audit_normalizer(texts.training_sample() if trains or not texts.evaluation else texts.evaluation)
        record.metrics |= study.metrics | ({CURVE: record.details.curve[-1][1]} if record.details.curve else {})
        for name, content in study.files(record.name):
            self._write(name, content)
