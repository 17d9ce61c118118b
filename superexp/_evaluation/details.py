"""What a report needs of a run besides its metrics."""

from dataclasses import dataclass, field


@dataclass
class Details:
    """Tokens are in their readable form."""

    document_bytes: list[int] = field(default_factory=list)
    document_tokens: list[int] = field(default_factory=list)
    histograms: dict[str, list[int]] = field(default_factory=dict)
    curve: list[tuple[int, float]] = field(default_factory=list)
    passages: list[list[str]] = field(default_factory=list)
    longest_superwords: list[tuple[str, int]] = field(default_factory=list)  # With their bytes.
    commonest_superwords: list[tuple[str, int]] = field(default_factory=list)  # With their uses.
    document_bits: dict[str, list[float]] = field(
        default_factory=dict
    )  # Under the "bigram" model, and the probe's "lm".
    series: dict[str, list[tuple[int, float]]] = field(default_factory=dict)  # Stepped metrics.
    texts: dict[str, str] = field(default_factory=dict)  # What was trained and measured on, in words.
    bytes_by_source: dict[str, dict[str, int]] = field(default_factory=dict)  # For each stage that has its own text.
