"""What is sent whole or not at all: the system prompt, pins and the query."""

from codectx.budget import Candidate, Form
from codectx.job import Job


def fixed_candidates(job: Job) -> list[Candidate]:
    request = job.request
    texts = {"system": request.system}
    texts |= {f"pin:{number}": pin for number, pin in enumerate(request.pins, 1)}
    texts |= {"query": request.query}
    masked = {name: job.mask(text, name).strip("\n") for name, text in texts.items() if text.strip()}
    return [
        Candidate(
            name,
            "system",
            1.0,
            (Form("full", job.counter.count(text), text=text),),
            standing="required",
            why=("fixed",),
        )
        for name, text in masked.items()
    ]
