"""Show or clear the work that runs share."""

import argparse

from superexp._runtime.cache import Cache, cache_folder
from superexp._runtime.memory import format_bytes

__all__: list[str] = []


def _main() -> None:
    parser = argparse.ArgumentParser(prog="python -m superexp.cache", description=__doc__)
    parser.add_argument("--clear", action="store_true", help="delete every entry")
    nothing_kept = Cache(limit=0)
    if parser.parse_args().clear:
        nothing_kept.trim()
    sizes = [size for _, size in nothing_kept.entries()]
    print(f"{cache_folder()}: {len(sizes)} entries, {format_bytes(sum(sizes))}")


if __name__ == "__main__":
    _main()
