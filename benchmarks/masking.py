"""Times secret masking on checkouts, and lists what it masks so that false alarms can be counted.

python -m benchmarks.masking CHECKOUT... [--show]
"""

import argparse
import time
from pathlib import Path

from indexers.listing import WorkingTree
from indexers.reading import read_file, source_text
from indexers.secrets import mask

_SHOWN_CHARACTERS = 130


def _texts(root: Path) -> dict[str, str]:
    contents = ((path, read_file(root, path)) for path in sorted(WorkingTree(root).scan().stamps))
    texts = ((path, source_text(path, data)) for path, data in contents if isinstance(data, bytes))
    return {path: text for path, text in texts if isinstance(text, str)}


def _load_scanner() -> float:
    started = time.process_time()
    mask("a word that looks random: q7Zk2Xw9Lm4Rt8Bv1Nc6")
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", nargs="+", type=Path)
    parser.add_argument("--show", action="store_true", help="print each masked line as it was, secret included")
    arguments = parser.parse_args()
    print(f"Loading the scanner: {_load_scanner():.2f} CPU seconds\n")
    print("| Repository | Files | Lines | MB | CPU seconds | Masked |\n|---|--:|--:|--:|--:|--:|")
    shown = []
    for root in arguments.checkouts:
        texts = _texts(root)
        started = time.process_time()
        found = [(path, secret) for path, text in texts.items() for secret in mask(text, path)[1]]
        seconds = time.process_time() - started
        lines = sum(text.count("\n") for text in texts.values())
        megabytes = sum(len(text.encode()) for text in texts.values()) / 1e6
        print(f"| {root.name} | {len(texts):,} | {lines:,} | {megabytes:.1f} | {seconds:.2f} | {len(found)} |")
        for path, secret in found if arguments.show else ():
            line = texts[path].split("\n")[secret.line - 1].strip()
            shown.append(f"{root.name}/{path}:{secret.line} {secret.kind} {line[:_SHOWN_CHARACTERS]!a}")
    print("", *shown, sep="\n")


if __name__ == "__main__":
    main()
