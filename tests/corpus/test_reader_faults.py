"""Each fault in a corpus gives one line with the file, the place and the setting that helps."""

import gzip
import json
import os
import tracemalloc
from unittest.mock import Mock

import pyarrow as pa
import pyarrow.parquet
import pytest
from corpus_files import COMPRESSORS, FORMATS, columnar, documents, read, refusal, save, text_of, write

import superexp
from superexp import SuperexpError
from superexp.corpus import batches, streams
from superexp.corpus.readers import json_text, reading
from superexp.corpus.resources import Resources
from superexp.corpus.text import Text

GOOD = b'{"text": "fine"}\n'


@pytest.mark.parametrize(
    ("name", "content", "place", "remedy"),
    [
        ("a.txt", b"one\ntwo\ncaf\xe9\n", "line 3 (byte 11)", "corpus.encoding, or corpus.errors"),
        ("a.txt", b"one\ncut short \xc3", "line 2 (byte 14)", "corpus.errors"),
        ("a.txt", "one".encode("utf-16"), "line 1", "corpus.encoding"),
        ("a.csv", b"text\ncaf\xe9\n", "line 2 (byte 8)", "corpus.encoding"),
        ("a.json", b'[\n"caf\xe9"]', "line 2 (byte 6)", "corpus.encoding"),
        ("a.jsonl", GOOD + b'{"text": "caf\xe9"}\n', "line 2 (byte 30)", "corpus.encoding"),
        ("a.jsonl", GOOD + b'\n{"text": "cut\n' + GOOD, "line 3", "mend or remove the line"),
        ("a.jsonl", GOOD * 2 + b'{"text": "cu', "line 3", "mend or remove the line"),
        ("a.jsonl", b'[\n{"text": "a"}\n]', "line 1", "name the file .json"),
        ("a.jsonl", GOOD + b'{"text": 7}\n', "line 2", "not a number; see corpus.column"),
        ("a.jsonl", GOOD + b'{"text": {"en": "a"}}\n', "line 2", "one of its parts: 'text.en'"),
        ("a.jsonl", GOOD + b'{"text": "\\ud83d"}\n', "line 2", "corpus.errors"),
        ("a.jsonl", GOOD + b'{"text": "\\ude42"}\n', "line 2", "corpus.errors"),
        ("a.json", b'[\n"a",\n{"text": oops},\n"and so on, at some length"]', "line 3", "mend or remove the value"),
        ("a.json", b'[\n"a",\n"b"', "line 3", "Expecting ',' delimiter"),
        ("a.json", b'[\n"a",\n{"text": true}]', "record 2", "corpus.column"),
        ("a.csv", b'id,text\n1,"a\nb"\n2,c,d\n', "line 4", "quote the text"),
        ("a.csv", b"id,text\n1,a\n2\n", "line 3", "1 fields under a header of 2"),
        ("a.csv", b'id,text\n1,a\n2,"never closed\n3,b\n', "line 3", "corpus.quoting"),
        ("a.tsv", b'id\ttext\n1\t"Go," he said\n', "line 2", "corpus.quoting=false"),
        ("a.csv", b"text,text\na,b\n", "line 1", "rename one"),
        ("a.csv", b"My corpus\n\nid,body\n1,a\n", "line 3", "present: 'id', 'body'"),
        ("a.csv", b"type,body\nimage,a\ntext,b\n", "line 1", "present: 'type', 'body'"),
        ("a.csv", b'My corpus\n\n"i\nd",text\n1,a\n2\n', "line 6", "1 fields under a header of 2"),
    ],
)
@pytest.mark.parametrize("read_bytes", [5, reading.BATCH_BYTES])
def test_a_fault_is_placed(tmp_path, monkeypatch, name, content, place, remedy, read_bytes):
    monkeypatch.setattr(reading, "BATCH_BYTES", read_bytes)
    message = refusal(file := write(tmp_path / name, content))
    assert message.startswith(f"{file}, {place}: ")
    assert remedy in message


@pytest.mark.parametrize("kind", FORMATS)
def test_a_missing_column_lists_those_present(tmp_path, kind):
    message = refusal(file := save(tmp_path / f"a{kind}", ["a"]), column="body")
    assert message.startswith(str(file))
    assert message.endswith("no column 'body'; set corpus.column to one of those present: 'id', 'text'")


@pytest.mark.parametrize("place", [2, 300_002, 499_999, 500_000, 700_002])
@pytest.mark.parametrize("bad", [b"\xc3(", b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"\xc0\xaf"])
def test_a_bad_byte_is_placed_anywhere_in_a_long_file(tmp_path, monkeypatch, place, bad):
    monkeypatch.setattr(reading, "BATCH_BYTES", 500_000)
    good = b"abcd\n" * 160_000
    message = refusal(write(tmp_path / "a.txt", good[:place] + bad + good[place:]))
    assert f", line {place // 5 + 1} (byte {place}): not valid utf-8" in message


@pytest.mark.parametrize("unit", ["line", "paragraph"])
def test_lines_that_end_with_cr_alone_are_not_taken_for_one_line(tmp_path, unit):
    assert read(write(tmp_path / "a.txt", "one\r\rtwo\r"), unit=unit, keep_crlf=True) == ["one", "two"]


def test_a_column_that_is_not_text(tmp_path):
    file = save(tmp_path / "a.parquet", ["a"])
    assert refusal(file, column="id") == f"{file}: column 'id' holds int64, not text; set corpus.column"


def test_bad_bytes_in_a_parquet_file(tmp_path):
    table = pa.table({"text": pa.array([b"fine", b"caf\xe9"]).view(pa.string())})
    file = write(tmp_path / "a.parquet", columnar(table, pyarrow.parquet.ParquetWriter))
    assert refusal(file).startswith(f"{file}: cannot be read (")


@pytest.mark.parametrize("ending", [".jsonl.gz", ".jsonl.bz2", ".jsonl.xz", ".jsonl.zst", ".parquet", ".arrow"])
@pytest.mark.parametrize("damage", [lambda data: data[: len(data) // 2], lambda _: b"<html>Not found</html>"])
def test_a_damaged_download(tmp_path, ending, damage):
    file = save(tmp_path / f"a{ending}", [str(number) for number in range(500)])
    write(file, damage(file.read_bytes()))
    assert refusal(tmp_path).startswith(f"{file}: cannot be read (")


@pytest.mark.parametrize(
    ("name", "content", "skipped"),
    [("a.txt", "", 1), ("a.jsonl", '{"text": ""}\nnull\n', 2), ("a.json", "[]", 0), ("a.csv", "id,text\n", 0)],
)
@pytest.mark.parametrize("max_bytes", [None, 100])
def test_an_empty_corpus(tmp_path, name, content, skipped, max_bytes):
    message = refusal(file := write(tmp_path / name, content), max_bytes=max_bytes)
    assert message.startswith(f"corpus.path='{file}': the corpus is empty ({skipped} null or empty texts)")


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("absent.txt", "matches no file"),
        ("absent/*.txt", "matches no file"),
        ("pictures", "name other files with a glob"),
        ("pipe", "is not a regular file"),
        ("x" * 300, "name too long"),
    ],
)
def test_a_path_without_text_is_refused_before_anything_is_read(tmp_path, path, cause):
    write(tmp_path / "pictures" / "a.png", b"\x89PNG")
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(SuperexpError, match=cause) as caught:
        text_of(tmp_path / path)
    assert str(caught.value).startswith(f"corpus.path='{tmp_path / path}'")


@pytest.mark.parametrize(
    ("settings", "start"),
    [
        ({}, "corpus.path needs a value"),
        ({"kind": "web"}, "corpus.kind='web': must be one of files, hub"),
        ({"path": "a", "unit": "word"}, "corpus.unit='word': must be 'block', 'file'"),
        ({"path": "a", "encoding": "klingon"}, "corpus.encoding='klingon': must be a text encoding"),
        ({"path": "a", "encoding": "zip"}, "corpus.encoding='zip': must be a text encoding"),
        ({"path": "a", "max_bytes": "lots"}, "corpus.max_bytes='lots': must be a size in bytes"),
        ({"path": "a", "colum": "x"}, "corpus.colum is not a setting"),
        ({"kind": "mix", "sources": {"tk": {"path": "a", "weight": 0}}}, "corpus.sources.tk.weight=0: must be greater"),
        ({"kind": "mix", "sources": {"tk": "absent"}}, "corpus.sources.tk.path='absent' matches no file"),
        ({"kind": "mix", "sources": {"m": {"kind": "mix", "sources": {"a": "a"}}}}, "corpus.sources.m: a mix cannot"),
    ],
)
def test_a_wrong_setting_is_named(settings, start):
    assert refusal(**settings).startswith(start)


@pytest.mark.parametrize("room", [0, 10_000], ids=["streamed", "kept"])
@pytest.mark.parametrize("change", [lambda file: save(file, ["other"]), lambda file: write(file, ""), os.remove])
def test_a_file_that_changes_between_passes(tmp_path, change, room):
    text = text_of(file := save(tmp_path / "a.jsonl", ["one"]))
    with text.parsed_on(1, room):
        assert documents(text) == ["one"]
    change(file)
    with pytest.raises(SuperexpError, match=r"a\.jsonl(: cannot be read| changed during the run)"):
        documents(text)


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz"])
@pytest.mark.parametrize(("memory_limit", "parsed"), [(10**9, 1), (10**6, 3)])
def test_a_text_is_parsed_once_if_it_is_small_beside_the_memory_limit(
    tmp_path, monkeypatch, name, memory_limit, parsed
):
    texts, read_file = [f"Document {number}." for number in range(5000)], Mock(wraps=streams.read_file)
    write(
        tmp_path / name,
        (gzip.compress if name.endswith("gz") else bytes)(save(tmp_path / "b.jsonl", texts).read_bytes()),
    )
    text = text_of(tmp_path / name)
    monkeypatch.setattr(streams, "read_file", read_file)
    for _ in range(3):
        found = Resources(2, memory_limit).read(text, "Reading", lambda _, batch: batch.to_texts())
        assert [document for batch in found for document in batch] == texts
    assert read_file.call_count == parsed


def test_a_text_that_stays_in_memory_leaves_the_other_columns_behind(tmp_path):
    table = pa.table({"text": [f"Document {number}." for number in range(1000)], "other": ["x" * 20_000] * 1000})
    with gzip.open(tmp_path / "a.arrow.gz", "wb", 1) as file, pa.ipc.new_stream(file, table.schema) as writer:
        writer.write_table(table, 50)
    text = text_of(tmp_path / "a.arrow.gz")
    tracemalloc.start()
    try:
        before = pa.total_allocated_bytes()
        assert sum(Resources(1, 10**9).read(text, "Reading", lambda _, batch: len(batch))) == 1000
        held = pa.total_allocated_bytes() - before + tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert held < table.nbytes / 2


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    ("bad", "message"), [(b"caf\xe9", r"line 41 \(byte 683\): not valid"), (b"\0", "line 41: holds a NUL")]
)
def test_a_fault_in_a_later_block_has_its_place_in_the_file(tmp_path, monkeypatch, threads, bad, message):
    monkeypatch.setattr(reading, "BATCH_BYTES", 50)
    text = text_of(write(tmp_path / "a.jsonl", GOOD * 40 + bad + b"\n" + GOOD * 40))
    with text.parsed_on(threads, 0), pytest.raises(SuperexpError, match=message):
        documents(text)


@pytest.mark.parametrize("kind", FORMATS)
def test_the_size_limit_holds_in_every_format(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(batches, "MAX_DOCUMENT_BYTES", 1000)
    assert read(save(tmp_path / f"fits{kind}", ["a" * 900])) == ["a" * 900]
    message = refusal(file := save(tmp_path / f"a{kind}", ["short", "é" * 501]))
    assert message.startswith(str(file))
    assert "larger than the limit of 1.0 kB" in message


@pytest.mark.parametrize(
    ("name", "unit", "content", "place", "remedy"),
    [
        ("a.txt", "block", b"one\ntwo\n" + b"x" * 2000, ", line 3", "break that line"),
        ("a.txt", "file", b"line\n" * 400, "", "corpus.unit=block"),
        ("a.txt", "paragraph", b"one\n\n" + b"line\n" * 400, ", paragraph 2", "corpus.unit=block"),
    ],
    ids=["line", "file", "paragraph"],
)
def test_a_huge_document_is_refused_before_its_end_is_read(tmp_path, monkeypatch, name, unit, content, place, remedy):
    monkeypatch.setattr(batches, "MAX_DOCUMENT_BYTES", 1000)
    monkeypatch.setattr(reading, "BATCH_BYTES", 200)
    message = refusal(file := write(tmp_path / name, content + b"\xff"), unit=unit)
    assert message.startswith(f"{file}{place}: a document is larger")
    assert remedy in message


@pytest.mark.parametrize("indent", [None, 1])
def test_only_json_lines_may_be_too_large_for_the_memory(tmp_path, monkeypatch, indent):
    monkeypatch.setattr(json_text, "_parsable_bytes", lambda: 1000)
    monkeypatch.setattr(reading, "BATCH_BYTES", 200)
    records = [{"text": "é" * 10}] * 100
    assert len(read(write(tmp_path / "lines.json", FORMATS[".jsonl"](records)))) == 100
    content = json.dumps(records, indent=indent, ensure_ascii=False)
    assert "save it as JSON Lines" in refusal(write(tmp_path / "a.json", content))


@pytest.mark.slow
def test_the_size_limit_is_256_mb(tmp_path):
    file = write(tmp_path / "a.txt.zst", COMPRESSORS[".zst"](b"x" * 10**6) * 10**4)
    assert "larger than the limit of 256.0 MB" in refusal(file)


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        ("one text", "wrap it in a list"),
        (["a", b"b"], "text 1 is bytes, not str"),
        (["a\ud83d"], "text 0 has a lone surrogate at 1"),
        (iter(["", ""]), r"texts: the corpus is empty \(2 null or empty texts\)"),
    ],
)
def test_faults_in_a_programs_own_texts(texts, cause):
    with pytest.raises(SuperexpError, match=cause):
        superexp.train(texts, "bpe", 300)


def test_an_iterator_that_failed_is_not_taken_for_a_finished_one():
    def failing():
        yield "a" * batches.BATCH_BYTES
        raise ConnectionError

    text = Text.of_texts(failing())
    for _ in range(2):
        with pytest.raises(ConnectionError):
            documents(text)


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz"])
def test_threads_that_parse_change_no_token_and_no_message(tmp_path, monkeypatch, speeches, name):
    monkeypatch.setattr(reading, "BATCH_BYTES", 5000)
    texts, compress = [speech[:2000] for speech in speeches[::8]], COMPRESSORS.get(name[7:], bytes)
    lines = b"".join(json.dumps({"text": text}).encode() + b"\n" for text in texts)
    file = write(tmp_path / name, compress(lines))
    for corpus, used in (({}, texts), ({"sample": "head", "max_bytes": len("".join(texts[:25]).encode())}, texts[:25])):
        trained = superexp.train(superexp.documents(file, **corpus), "bpe", 600, threads=3)
        assert trained.vocab == superexp.train(used, "bpe", 600, threads=1).vocab
    write(file, compress(lines + b'{"text": "cut\n' + lines))
    with pytest.raises(SuperexpError, match=f"line {len(texts) + 1}: not valid JSON"):
        superexp.train(superexp.documents(file), "bpe", 600, threads=3, min_documents=1)
