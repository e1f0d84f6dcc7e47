"""From a request to a result: gather candidates, pack them, render the prompt."""

from collections.abc import Callable, Mapping, Sequence
from typing import cast

from msgspec import Struct, structs

from codectx.budget import BudgetError, Candidate, DoesNotFitError, ModelLimits, allowance_for, pack
from codectx.budget.profile import split_for
from codectx.counting import CountFunction, counter_for
from codectx.deadline import Deadline
from codectx.errors import DOES_NOT_FIT, CodectxError, not_found
from codectx.job import Job
from codectx.models import find_model
from codectx.profiles import TaskProfile, load_profile
from codectx.render.markup import markup_for
from codectx.render.prompt import render_text
from codectx.request import Request
from codectx.result import Expansion, IndexStatus, Result, Tokens
from codectx.sources.fixed import fixed_candidates
from codectx.workspace import Workspace

Relevance = Callable[[Sequence[Candidate]], Sequence[float] | Mapping[str, float]]


class Hooks(Struct, frozen=True, kw_only=True):
    """What a caller in the same process can add to a request."""

    relevance: Relevance | None = None
    count: CountFunction | None = None
    deadline: Deadline | None = None


def assemble(request: Request, workspace: Workspace, hooks: Hooks | None = None) -> Result:
    """Raises only `CodectxError`, or what a hook raises."""
    try:
        return _assemble(request, workspace, hooks or Hooks())
    except DoesNotFitError as fault:
        items = [{"id": name, "tokens": tokens} for name, tokens in fault.items]
        details = {"needed": fault.needed, "budget": fault.budget, "items": items}
        raise CodectxError(DOES_NOT_FIT, str(fault), details) from None
    except BudgetError as fault:
        raise CodectxError("invalid_budget", str(fault)) from None


def expand(item_id: str, request: Request, workspace: Workspace) -> Expansion:
    """The whole current text of anything that `request` could send."""
    if workspace.repository is None or request.repo is False:
        raise not_found("unknown_id", "id", item_id, None)
    return workspace.repository.expand(item_id, request.buffers)


def _assemble(request: Request, workspace: Workspace, hooks: Hooks) -> Result:
    job = _job_for(request, hooks)
    candidates = fixed_candidates(job)
    repository = None if request.repo is False else workspace.repository
    retrieval = None
    if repository is not None:
        query = next((candidate.text for candidate in candidates if candidate.id == "query"), "")
        room = job.allowance.budget - job.allowance.headroom - sum(each.forms[0].tokens for each in candidates)
        retrieval = repository.retrieve(job, query, room)
        candidates += retrieval.candidates
    if hooks.relevance is not None:
        candidates = _revalued(candidates, hooks.relevance)

    job.deadline.check()
    packing = pack(
        candidates, job.allowance, job.profile, lambda sent: job.counter.count(render_text(sent, job.markup))
    )
    return Result(
        prompt=render_text(packing.choices, job.markup),
        tokens=Tokens(job.allowance.budget, job.allowance.headroom, packing.used, job.counter.name, job.counter.exact),
        index=retrieval.status if retrieval else IndexStatus(),
        buckets=packing.buckets,
        included=packing.included,
        cut=packing.cut[: request.cut_limit],
        cut_totals=packing.cut_totals,
        masked=(*job.masked, *(retrieval.masked_in(packing.choices) if retrieval else ())),
        warnings=(*job.warnings, *job.deadline.notices()),
    )


def _job_for(request: Request, hooks: Hooks) -> Job:
    deadline = hooks.deadline or Deadline(request.deadline_ms)
    profile = cast(TaskProfile, split_for(load_profile(request.task), request.phase, bool(request.evidence)))
    model = None if request.model is None else find_model(request.model, request.window)
    limits = ModelLimits(model.window, model.output, model.input) if model else None
    if request.window is not None:
        limits = ModelLimits(request.window, model.output if model else None)
    reserve = request.reserve_output
    if reserve is None:
        reserve = profile.reserve_output_reasoning if model and model.reasoning else profile.reserve_output
    return Job(
        request=request,
        profile=profile,
        model=model,
        allowance=allowance_for(request.budget, limits, reserve),
        counter=counter_for(hooks.count or request.tokenizer, model, request.usage),
        markup=markup_for(request.format),
        deadline=deadline,
    )


def _revalued(candidates: list[Candidate], relevance: Relevance) -> list[Candidate]:
    """The hook returns a value for each candidate that it sees, or a mapping from id for those that it changes."""
    open_to_change = [candidate for candidate in candidates if candidate.bucket != "system"]
    answer = relevance(tuple(open_to_change))
    try:
        pairs = (
            answer.items() if isinstance(answer, Mapping) else zip((c.id for c in open_to_change), answer, strict=True)
        )
        # A hook that doubles a value means "more likely", even past 1.
        values = {name: min(max(float(value), 0.0), 1.0) for name, value in pairs}
    except (TypeError, ValueError):
        message = f"The relevance function must return {len(open_to_change)} numbers, or a mapping from id to number."
        raise CodectxError("invalid_relevance", message) from None
    return [structs.replace(each, value=values[each.id]) if each.id in values else each for each in candidates]
