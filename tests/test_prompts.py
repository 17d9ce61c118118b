"""Prompts that end inside a token, and a model's rows for new tokens."""

import copy

import bases
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoTokenizer, GPT2Config, GPT2LMHeadModel, PhiConfig, PhiForCausalLM

import superexp
from superexp import BoundlessBPE, Extend, PromptProcessor, SuperBPE, SuperexpError, SuperexpWarning

ALGORITHMS = {
    **{
        name: name
        for name in ("bpe", "superbpe", "boundlessbpe", "random_chunk", "fewest_tokens", "unigram", "wordpiece")
    },
    "paper": SuperBPE(stage2="paper"),
    "deletions": BoundlessBPE(tau=0.6),
    "extend": None,
}
FRAGMENTS = [
    " of",
    " the",
    " United",
    " States",
    "The",
    "'s",
    "n't",
    " ",
    "  ",
    "\n",
    ":",
    "..",
    "17",
    "9",
    "é",
    "è",
    "中文",
    "<|endoftext|>",
    "<mask>",
]
any_text = st.lists(st.sampled_from(FRAGMENTS) | st.characters(codec="utf-8"), max_size=12).map("".join)


@pytest.fixture(scope="module")
def texts(speeches):
    return [*speeches[:4], "été 1791 très 中文中 .. \n\n  17 the é the è\n" * 30]


@pytest.fixture(scope="module")
def extended(texts, tmp_path_factory):
    """605 old tokens, 294 joined ones and a special one."""
    folder = tmp_path_factory.mktemp("extended")
    bases.flags(texts).save(str(folder / "base.json"))
    superexp.train(texts, Extend(base=str(folder / "base.json")), 900, reserved_tokens=1).save(folder / "out")
    return folder / "out"


@pytest.fixture(scope="module", params=ALGORITHMS)
def tokenizer(request, texts, extended):
    return superexp.train(texts, algo, 1100) if (algo := ALGORITHMS[request.param]) else superexp.load(extended)


def check(tokenizer, text, cut):
    ids, rest = tokenizer.encode_prompt(text[:cut])
    assert tokenizer.encode(text)[: len(ids)] == ids
    assert tokenizer.decode(ids).encode() + rest == tokenizer.decode(tokenizer.encode(text[:cut])).encode()
    return len(rest)


@settings(max_examples=40)
@given(any_text, st.integers(0, 60))
def test_no_continuation_changes_the_ids_of_a_prompt(tokenizer, text, cut):
    check(tokenizer, text, cut % (len(text) + 1))


def test_little_of_a_real_prompt_is_cut(tokenizer, speeches):
    text = speeches[6][500:800]
    rests = [check(tokenizer, text, cut) for cut in range(200, 260)]
    assert 1 < sum(rests) / len(rests) < 12


def test_a_prompt_backs_off_to_the_start_of_a_superword(texts):
    tokenizer = superexp.train(texts, "superbpe", 1100, normalizer="lower")
    assert b" of the" in tokenizer.vocab
    assert tokenizer.encode_prompt("7 OF") == (tokenizer.encode("7"), b" of")
    assert tokenizer.encode_prompt("7<|endoftext|>") == (tokenizer.encode("7<|endoftext|>"), b"")
    assert tokenizer.encode_prompt("") == ([], b"")
    assert tokenizer.eos_id not in tokenizer.encode_prompt("<|endoftext|>7 of", special_as_text=True)[0]


def gpt2(rows):
    torch.manual_seed(0)
    return GPT2LMHeadModel(
        GPT2Config(vocab_size=rows, n_embd=8, n_layer=1, n_head=1, bos_token_id=0, eos_token_id=1)
    ).eval()


def untied_with_a_bias(rows):
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    model = PhiForCausalLM(PhiConfig(vocab_size=rows, **sizes))
    torch.nn.init.normal_(model.lm_head.bias)
    return model


@pytest.mark.parametrize(
    "search",
    [
        {},
        {"num_beams": 3, "num_return_sequences": 2},
        {"do_sample": True, "top_k": 3, "num_return_sequences": 2},
        {"no_repeat_ngram_size": 1},
    ],
)
def test_generated_text_starts_with_its_prompt(extended, search):
    tokenizer, texts = superexp.load(extended), ["of", "People of the United Sta", "a <", "é é é", "x</s>", ""]
    prompts = PromptProcessor(AutoTokenizer.from_pretrained(extended), texts)
    rows = gpt2(960).generate(**prompts.inputs, logits_processor=[prompts], max_new_tokens=24, pad_token_id=1, **search)
    each = search.get("num_return_sequences", 1)
    assert len(rows) == each * len(texts)
    for number, row in enumerate(rows.tolist()):
        padding = prompts.inputs["attention_mask"][number // each].tolist().count(0)
        written = tokenizer.decode(token for token in row[padding:] if token < 900)
        assert written.removeprefix("<s>").startswith(texts[number // each])


def test_just_the_tokens_that_agree_with_the_prompt_are_allowed(extended):
    tokenizer = superexp.load(extended)
    prompts = PromptProcessor(tokenizer, "7 of")
    scores = prompts(prompts.inputs["input_ids"], torch.ones(1, 900))
    allowed = {tokenizer.vocab[number] for number in scores[0].isfinite().nonzero().flatten().tolist()}
    assert allowed == {token for token in tokenizer.vocab if token.startswith(b" of") or b" of".startswith(token)}
    assert {b" ", b" of", b" of the"} <= allowed
    with pytest.raises(SuperexpError, match="only its own prompts"):
        prompts(torch.zeros(1, 0), scores)


@pytest.mark.parametrize("rows", [605, 640, 1000])
@pytest.mark.parametrize("build", [gpt2, untied_with_a_bias])
def test_new_rows_come_from_the_parts_and_old_rows_stay(extended, build, rows):
    tokenizer, old = superexp.load(extended), build(rows)
    model, again = copy.deepcopy(old), copy.deepcopy(old)
    superexp.resize_embeddings(model, tokenizer)
    superexp.resize_embeddings(again, AutoTokenizer.from_pretrained(extended))
    assert all(map(torch.equal, model.parameters(), again.parameters()))
    assert all(torch.equal(new[:605], was[:605]) for new, was in zip(model.parameters(), old.parameters(), strict=True))
    inputs, head = model.get_input_embeddings().weight, model.lm_head
    assert len(inputs) == len(head.weight) == model.config.vocab_size == max(900, rows)
    token, parts = tokenizer.vocab.index(b" of the"), [tokenizer.vocab.index(word) for word in (b" of", b" the")]
    assert torch.allclose(inputs[token], inputs[parts].mean(0))
    assert torch.allclose(inputs[899], inputs[:605].mean(0))
    if build is gpt2:
        assert head.weight is inputs
    else:
        assert torch.allclose(head.weight[token], head.weight[parts].mean(0))
        assert torch.allclose(head.bias[token], head.bias[parts].mean())


def test_rows_that_were_trained_since_are_not_set_again(extended, tmp_path):
    superexp.resize_embeddings(model := gpt2(605), extended, pad_to_multiple_of=64)
    model.lm_head.weight.data[700] = 7
    model.save_pretrained(tmp_path)
    superexp.resize_embeddings(resumed := GPT2LMHeadModel.from_pretrained(tmp_path), extended)
    assert len(resumed.lm_head.weight) == 960
    assert torch.equal(resumed.lm_head.weight, model.lm_head.weight)


def test_a_tokenizer_that_extends_nothing_is_warned_of(texts):
    with pytest.warns(SuperexpWarning, match="names no base"):
        superexp.resize_embeddings(gpt2(605), superexp.train(texts, "bpe", 700))
