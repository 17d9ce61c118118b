"""superexp.json: what is saved comes back, and what is damaged is refused."""

import json
import random

import pytest

import superexp
from superexp import BoundlessBPE, SuperexpError

TEXT = "the then of the, of the other; of them then the end<|endoftext|> ň"
JUNK = [None, True, -1, -2, 0, 1, 2, 3, 255, 256, 2**31, 5 - 2**32, 2**70, 1.5, "", "a", "(", "\ud800", [], [[]], {}]

pytestmark = pytest.mark.filterwarnings("ignore::superexp.SuperexpWarning")


@pytest.fixture
def tokenizer():
    """It has every kind of step but one, and a normaliser."""
    return superexp.train([TEXT] * 3, BoundlessBPE(tau=0.5, deletion="pair"), 275, normalizer="nfc")


@pytest.fixture
def file(tokenizer, tmp_path):
    tokenizer.save(tmp_path / "model")
    return tmp_path / "model" / "superexp.json"


def test_a_saved_model_comes_back(tokenizer, file, tmp_path):
    loaded = superexp.load(file.parent)
    assert (loaded.vocab, loaded.encode(TEXT)) == (tokenizer.vocab, tokenizer.encode(TEXT))
    loaded.save(tmp_path / "again")
    assert (tmp_path / "again" / file.name).read_bytes() == file.read_bytes()


def test_files_beside_the_model_do_no_harm(tmp_path):
    tokenizer = superexp.train([TEXT] * 3, "superbpe", 270)
    tokenizer.save(tmp_path)
    for name in ("chat_template.jinja", "config.json", "tokenizer_config.json", "tokenizer.json"):
        (tmp_path / name).write_text("{{ edited")
    assert superexp.load(tmp_path).encode(TEXT) == tokenizer.encode(TEXT)
    tokenizer.save(tmp_path)
    assert (tmp_path / "chat_template.jinja").read_text() == "{{ edited"


def test_a_folder_with_no_model_is_refused(tmp_path):
    with pytest.raises(SuperexpError, match=r"holds no superexp\.json"):
        superexp.load(tmp_path)


def test_a_truncated_file_is_refused(file):
    content = file.read_bytes()
    for length in range(0, len(content) - 1, 97):
        file.write_bytes(content[:length])
        with pytest.raises(SuperexpError, match=r"superexp\.json is damaged"):
            superexp.load(file.parent)


def test_a_newer_format_is_refused(file):
    file.write_text('{"format_version": 3}')
    with pytest.raises(SuperexpError, match=r"superexp\.json has format version 3.*upgrade"):
        superexp.load(file.parent)


def put(content, path, value):
    for key in path[:-1]:
        content = content[key]
    content[path[-1]] = value


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (("kind",), "pickle"),
        (("given",), 255),
        (("tokens", 256), "!"),
        (("steps", 1, 0), 10**6),
        (("steps", 2, 0), 0),
        (("steps", 0, 0), 2),
        (("ids", 0), 1),
        (("ids", 0), 2**31),
        (("ids", 256), 5 - 2**32),
        (("added_tokens", 0, "id"), 7),
        (("added_tokens", 0, "special"), "yes"),
        (("pretokenizer", "pattern"), "("),
        (("normalizer",), {"type": "Unknown"}),
        (("roles", "eos"), 5),
        (("roles", "model_max_length"), "long"),
    ],
    ids=str,
)
def test_an_inconsistent_file_is_refused(file, path, value):
    content = json.loads(file.read_bytes())
    put(content, path, value)
    file.write_text(json.dumps(content))
    with pytest.raises(SuperexpError, match=r"superexp\.json is damaged"):
        superexp.load(file.parent)


def test_a_file_changed_at_random_is_refused_or_works(file, tmp_path):
    original, chance, outcomes = file.read_bytes(), random.Random(0), set()
    for _ in range(1500):
        content = place = json.loads(original)
        path = [chance.choice([*content, *["steps"] * 9])]
        while isinstance(place := place[path[-1]], list | dict) and place and chance.random() < 0.95:
            path.append(chance.choice(list(place) if isinstance(place, dict) else range(len(place))[-40:]))
        put(content, path, chance.choice([*JUNK, *range(4), chance.randrange(256, 300)]))
        file.write_text(json.dumps(content))
        try:
            loaded = superexp.load(file.parent)
        except SuperexpError as error:
            assert "superexp.json" in str(error)
            outcomes.add("refused")
        else:
            assert loaded.decode(loaded.encode(TEXT)) == TEXT, path
            loaded.save(tmp_path / "copy")
            outcomes.add("works")
    assert outcomes == {"refused", "works"}
