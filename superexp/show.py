"""Print the same text cut by each tokenizer, with token counts."""

import argparse

from superexp._evaluation.passages import cut
from superexp._models.loading import open_tokenizer
from superexp._runtime.console import command, out, tokens_in_colour
from superexp._text.token_text import printable

__all__: list[str] = []


def _main() -> None:
    parser = argparse.ArgumentParser(prog="python -m superexp.show", description=__doc__)
    parser.add_argument(
        "names", nargs="+", metavar="RUN", help="a run's folder, a tokenizer's folder or file, or a Hub name"
    )
    parser.add_argument("--text", required=True, help="the text to cut")
    asked = parser.parse_args()
    with command():
        for name in asked.names:
            tokenizer = open_tokenizer(name, "RUN")
            tokens = cut(tokenizer, asked.text)
            out.print(
                f"{printable(name)}: {len(tokens):,} tokens, from a vocabulary of {len(tokenizer.vocab):,}",
                style="bold",
            )
            out.print(" ", tokens_in_colour(tokens))


if __name__ == "__main__":
    _main()
