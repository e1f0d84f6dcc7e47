"""The script that `hub.download` runs. It prints the cause of a failure, and never runs for ever."""

import os
import sys
import threading
from contextlib import suppress

# How long a command waits on a network that drops packets.
_ANSWER_SECONDS = 3
# Time for a gigabyte on a slow line.
_LIFETIME_SECONDS = 3600


def _first_present(model: str, names: list[str]) -> str:
    """Unlike a download, this request is not retried, so a missing network shows at once."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from huggingface_hub.errors import EntryNotFoundError

    for name in names:
        with suppress(EntryNotFoundError):
            get_hf_file_metadata(hf_hub_url(model, name), timeout=_ANSWER_SECONDS)
            return name
    raise FileNotFoundError(f"it has no {' or '.join(names)}")


def _download(model: str, again: bool, files: list[list[str]]) -> None:
    from huggingface_hub import hf_hub_download

    for name in [_first_present(model, names) for names in files]:
        hf_hub_download(model, name, force_download=again)
    if not files:
        _first_present(model, ["modules.json", "config.json"])
        from sentence_transformers import SentenceTransformer

        SentenceTransformer(model, device="cpu")


if __name__ == "__main__":
    timer = threading.Timer(_LIFETIME_SECONDS, os._exit, [1])
    timer.daemon = True
    timer.start()
    try:
        _download(sys.argv[1], sys.argv[2] == "again", [names.split(",") for names in sys.argv[3:]])
    except Exception as error:
        print(f"{type(error).__name__}: {error}".splitlines()[0].rstrip("."))
        sys.exit(1)
