"""What a report says of runs whose right verdict is known, and how its page looks in a browser."""

import csv
import io
import json
import re
import shutil
import subprocess

import numpy as np
import pytest

from superexp._evaluation import plots
from superexp._evaluation.details import Details
from superexp._probe.results import BY_BYTES, BY_COMPUTE, BY_SEED
from superexp._reports.report import Report
from superexp._tracking.record import Record

SIZES = np.random.default_rng(0).integers(500, 5000, 40)
EASE = np.random.default_rng(1).uniform(0.7, 1.3, 40)  # Documents differ far more than tokenizers do.


def made_up(algo, compression, bigram=None, models=(), *, noise=0.002, documents=40, vocab=8000, seed=0, **settings):
    """A run with about these figures. `algo__mean=3` is the setting algo.mean."""
    random = np.random.default_rng([seed, *algo.encode(), *repr(compression).encode()])
    sizes = SIZES[:documents]

    def costs(per_byte):
        shares = sizes * EASE[:documents] * random.normal(1, noise, documents)
        return shares * per_byte * sizes.sum() / shares.sum()

    details = Details(sizes.tolist(), costs(1 / compression).tolist(), {"vocab_token_bytes": [0, 5, 3]})
    details.passages = [["We", " the people", f" of {algo}"]]
    metrics = {"vocab_size": vocab, "bytes_per_token": compression, "eval_bytes": sizes.sum()}
    metrics |= {"eval_documents": documents, "train_bytes": 1e6, "train_documents": 100}
    params = {"algo": algo, "vocab": str(vocab), "seed": str(seed), "corpus": "sotu"}
    if bigram:
        metrics["bigram_bits_per_byte"], details.document_bits["bigram"] = bigram, costs(bigram).tolist()
    if models:
        metrics["lm_bits_per_byte"], details.document_bits["lm"] = np.mean(models), costs(np.mean(models)).tolist()
        curve = [(1000, 2.0), (2000, models[0])]
        details.series = {BY_SEED: list(enumerate(models)), BY_BYTES: curve, BY_COMPUTE: curve}
        params |= {"probe": "tiny", "probe.budget": "text"}
    params |= {key.replace("__", "."): str(value) for key, value in settings.items()}
    return Record(f"{algo}-8k-sotu", "", params, {"eval_fingerprint": "same"}, "id", [], details, metrics)


def verdict(*records):
    return " ".join(Report("", records).verdict_text().split())


def test_the_lead_is_over_the_runner_up_and_paired():
    said = verdict(made_up("bpe", 4.0), made_up("second", 5.0), made_up("first", 5.05))
    assert "Compression: first is best. It has 5.050 bytes per token: 1.00% more than the runner-up, second" in said
    low, high = map(float, re.search(r"interval (\S+)% to (\S+)%", said).groups())
    assert 0.8 < low < 1 < high < 1.2
    assert said.endswith("which is beyond noise.")


@pytest.mark.parametrize(
    ("records", "doubt"),
    [
        ([made_up("a", 5.0, noise=0.1), made_up("b", 5.01, noise=0.1)], "within the noise of the documents"),
        ([made_up("a", 5.0, documents=3), made_up("b", 6.0, documents=3)], "too few evaluation documents"),
        ([made_up("a", 5.0), made_up("b", 4.9), made_up("b", 5.3, seed=1)], "within the seeds' spread"),
        ([made_up("a", 5.0, algo__other=number) for number in (1, 2)], "No clear lead"),
    ],
)
def test_noise_is_no_lead(records, doubt):
    assert doubt in verdict(*records)
    assert "is best" not in verdict(*records)


@pytest.mark.parametrize(
    ("first", "second", "ending"),
    [
        ([1.40], [1.50], "but one seed cannot show"),
        ([1.38, 1.42], [1.41, 1.45], "but the gap is within the seeds' spread"),
        ([1.399, 1.401], [1.429, 1.431], "which is beyond noise. b gives the shortest encoding, but not the best"),
    ],
)
def test_a_model_leads_only_beyond_its_seeds(first, second, ending):
    said = verdict(made_up("a", 4.0, models=first), made_up("b", 5.0, models=second))
    assert ending in said.partition("Language model (tiny, equal text):")[2]


def test_each_size_and_each_budget_has_its_own_verdict():
    runs = [
        made_up(algo, compression, 1.5, models, probe__budget=budget)
        for algo, compression, budget, models in [
            ("a", 4.0, "text", [1.4, 1.401]),
            ("a", 4.0, "compute", [1.6, 1.601]),
            ("b", 5.0, "text", [1.5, 1.501]),
            ("b", 5.0, "compute", [1.3, 1.301]),
        ]
    ]
    small, large = verdict(*runs, made_up("a", 6.0, vocab=9000), made_up("b", 5.5, vocab=9000)).split("At 9,000")
    assert "Compression: b is best. It has 5.000 bytes per token: 25.00% more than the runner-up, a " in small
    assert "equal text): a is best" in small
    assert "equal compute): b is best" in small
    assert "Compression: a is best" in large


def test_a_lossy_winner_is_said_to_be_flattered():
    lossy = made_up("a", 5.0, normalizer="lower")
    lossy.metrics["normalizer_changed_share"] = 0.02
    assert "a normalizer=lower does not keep the text" in verdict(lossy, made_up("a", 4.0, normalizer="none"))


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    """Sixty kinds. The best compression is at mean 12 and std 3, and the best bigram figure at 4 and 1."""
    runs = [
        made_up("chunks", 5 - abs(mean - 12) / 50 - abs(std - 3) / 70, 1.4 + mean / 99 + std / 77, **settings)
        for mean in range(4, 24, 2)
        for std in range(1, 7)
        for settings in [{"algo__mean": mean, "algo__std": std}]
    ]
    runs += [made_up("bpe", 3.0, 1.9), made_up("long" * 30, 3.0, vocab=500)]
    runs[-1].params["vocab"] = "8000"
    folder = tmp_path_factory.mktemp("grid")
    Report("A grid", runs, failures=[("vocab=10", "<too small>")]).write(folder)
    return folder


def test_two_swept_numbers_get_curves_and_a_heat_map_and_no_winner_is_dropped(grid):
    page = (grid / "report.html").read_text()
    assert "The frame marks the best figure, 5.000, at algo.mean=12 and algo.std=3." in page
    assert page.count("<figcaption>The best figure, 5.000, is that of chunks mean=12 std=3") == 2
    passages = page.partition("The same passages")[2]
    assert all(f"<div>{kind} <small>" in passages for kind in ("chunks mean=12 std=3", "chunks mean=4 std=1", "bpe"))
    assert "<b>vocab=10</b>: &lt;too small&gt;" in page
    assert "1,000,000 bytes in 100 documents of sotu" in page


def test_the_csv_has_the_settings_and_the_latex_breaks_into_pages(grid):
    rows = list(csv.DictReader(io.StringIO((grid / "comparison.csv").read_text())))
    (best,) = [row for row in rows if row["rank"] == "1"]
    assert (best["algo"], best["algo.mean"], best["algo.std"]) == ("chunks", "12", "3")
    assert "algo.mean" not in (grid / "comparison.md").read_text()
    floats = (grid / "comparison.tex").read_text().split(r"\begin{table}")[1:]
    assert [sum("chunks mean" in line for line in text.splitlines()) for text in floats] == [31, 29]


MEASURING = """<body style="margin: 0"><iframe width="390" height="800" style="border: 0" src="report.html"></iframe>
<script>onload = () => {
  const frame = frames[0], page = frame.document, all = (selector) => [...page.querySelectorAll(selector)];
  const light = (colour) => colour.match(/\\d+/g).slice(0, 3).reduce((sum, part) => sum + part / 765, 0);
  const style = frame.getComputedStyle(page.querySelector(".superexp"));
  document.title = JSON.stringify({
    width: page.documentElement.scrollWidth,
    verdict: page.querySelector(".card strong").getBoundingClientRect().bottom,
    flags: all(".flag").map((flag) => flag.getBoundingClientRect().right),
    pictures: all("img").map((picture) => picture.width / picture.naturalWidth),
    paper: light(style.backgroundColor),
    ink: light(style.color),
  });
}</script>"""


def test_the_page_reads_on_a_phone_in_the_dark(grid, tmp_path):
    browser = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not browser:
        pytest.skip("chromium is not on the PATH")
    (grid / "phone.html").write_text(MEASURING)
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--allow-file-access-from-files", "--dump-dom"]
    options += [
        "--disable-background-networking",
        "--disable-component-update",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ]
    options += [f"--user-data-dir={tmp_path}", "--blink-settings=preferredColorScheme=0"]
    page = subprocess.run(
        [browser, *options, (grid / "phone.html").as_uri()], capture_output=True, text=True, check=True, timeout=120
    )
    seen = json.loads(re.search("<title>(.*)</title>", page.stdout)[1])
    assert seen["width"] <= 390
    assert seen["verdict"] < 300
    assert len(seen["flags"]) == 3
    assert max(seen["flags"]) <= 390
    assert min(seen["pictures"]) > 0.4  # Their type is then over 8 pixels high.
    assert seen["paper"] < 0.2 < 0.8 < seen["ink"]


@pytest.mark.parametrize("name", ["cost_$5_to_$10.txt", r"$\frac$ " * 40, "_" + "x" * 200])
def test_any_name_is_drawn_as_text(name):
    assert plots.bytes_per_token(name, [(300, 1.0), (400, 2.0)], None).startswith(b"\x89PNG")
    runs = [made_up(name, 4.0 + mean, algo__mean=mean) for mean in (1, 2)]
    assert Report(name, runs).html().count("<img") == 3
