"""Which entries must stay, and in what order the others give way. It all follows from position and content."""

import re
from collections.abc import Sequence

from msgspec import Struct

from codectx.budget.candidates import TOP_TIER
from codectx.conversation.actions import Action, action_of
from codectx.conversation.decisions import FIRM, decisions_in
from codectx.conversation.entries import Entry, Step
from codectx.conversation.memo import memoized
from codectx.conversation.settings import ConversationSettings

# The layers that give way, the first one first. Everything else is in the top tier.
TIERS = {"superseded": 0, "stale_output": 1, "done_history": 2, "old_chat": 3, "env_state": 4}

_NEW_TASK = re.compile(
    r"\W*(?:(?:ok|okay|now|alright|great|thanks|好的?|现在)\W+)*"
    r"(?:(?:new|next|different|another) (?:task|topic|ticket)\b|(?:let'?s )?(?:switch(?:ing)? (?:tasks?|topics?|gears)|"
    r"mov(?:e|ing) on to (?:a |the )?(?:new|next|different|something))|新任务|下一个任务|换一?个(?:任务|话题))",
    re.IGNORECASE,
)
_SNAPSHOT = re.compile(r"\s*<(?:environment\w*|env|system-reminder|workspace_state)>")
_PLAN = re.compile(
    r"^(?:#+ |\*\*)?(?:[\w' ]{0,24}\b(?:plan|todo)|.{0,8}计划)\W{0,4}\n+\s*(?:[-*]|1[.、)])|^\s*- \[[ x]\] ",
    re.I | re.M,
)
# Less is a greeting or a slash command.
_SHORTEST_STATEMENT = 12


class Place(Struct, frozen=True):
    """`layer` is a key of `TIERS`, or the reason that the entry is in the top tier."""

    layer: str
    age: int
    is_required: bool = False

    @property
    def tier(self) -> int:
        return TIERS.get(self.layer, TOP_TIER)


def places_of(steps: Sequence[Step], settings: ConversationSettings) -> dict[str, Place]:
    """By id, for every entry but the system's."""
    steps = [step for step in steps if step.message.role != "system"]
    now = steps[-1].turn if steps else 0
    current = task_start(steps, trust_words=True)
    pins = _pins(steps[current:])
    files = _Files()
    decided: set[str] = set()
    places = {}
    for number in reversed(range(len(steps))):
        step, age = steps[number], now - steps[number].turn
        is_finished = number < current
        for result in reversed(step.results):
            action = action_of(step.call_of(result))
            layer = _result_layer(result, action, files.idle_for(action, result, age), settings)
            places[result.id] = Place(
                "stale_output" if is_finished and not result.pinned else layer, age, bool(result.pinned)
            )
        message = step.message
        is_recent = age < settings.keep_turns and (age == 0 or not message.layer)
        layer = "pinned" if message.pinned else message.layer or pins.get(message.id) or ("recent" if is_recent else "")
        is_decision = not message.layer and _holds_new_decision(message, decided)
        is_required = is_recent or is_decision or (bool(layer) and layer not in TIERS)
        places[message.id] = Place(layer or _older_layer(step, is_finished, age, settings), age, is_required)
    return places


def task_start(steps: Sequence[Step], trust_words: bool) -> int:
    """Where the current task begins: at the last change of `task` label or, without labels, as the user's words say."""
    start, task = 0, None
    for number, step in enumerate(steps):
        message = step.message
        if message.task is not None:
            start, task = (number if task not in (None, message.task) else start), message.task
        elif trust_words and task is None and message.role == "user" and _NEW_TASK.match(message.text[:200]):
            start = number
    return start


def is_users_own(entry: Entry) -> bool:
    return entry.role == "user" and not entry.quoted and not _SNAPSHOT.match(entry.text)


def _pins(steps: Sequence[Step]) -> dict[str, str]:
    """The task statement, the user's latest words, and the current plan."""
    messages = [step.message for step in steps if step.message.pinned is not False and not step.message.layer]
    said = [message for message in messages if is_users_own(message)]
    statement = next((each for each in said if len(each.text.encode()) >= _SHORTEST_STATEMENT), None)
    plan = next((message for message in reversed(messages) if _is_plan(message)), None)
    found = {"plan": plan, "request": said[-1] if said else None, "task": statement}
    return {message.id: layer for layer, message in found.items() if message is not None}


@memoized
def _is_plan(message: Entry) -> bool:
    return message.role == "assistant" and (
        bool(_PLAN.search(message.text)) or any(action_of(call).kind == "plan" for call in message.calls)
    )


def _holds_new_decision(message: Entry, decided: set[str]) -> bool:
    """Of a message that is repeated, the latest stands."""
    if not is_users_own(message) or message.pinned is False or message.text in decided:
        return False
    decided.add(message.text)
    return FIRM in decisions_in(message.text).values()


def _older_layer(step: Step, is_finished: bool, age: int, settings: ConversationSettings) -> str:
    message = step.message
    if message.role == "user" and not is_users_own(message):
        return "stale_output" if message.quoted else "env_state"
    if message.role == "user" and decisions_in(message.text):
        return "decision"
    if message.calls and age < settings.stale_after_turns and not is_finished:
        return "recent"
    return "done_history" if is_finished or message.calls else "old_chat"


def _result_layer(result: Entry, action: Action, idle: int | None, settings: ConversationSettings) -> str:
    if result.pinned or result.layer:
        return "pinned" if result.pinned else str(result.layer)
    if idle is None:
        return "superseded"
    if idle >= settings.stale_after_turns:
        return "stale_output"
    return "env_state" if action.kind == "snapshot" and idle >= settings.keep_turns else "recent"


class _Files:
    """What later steps did to each file. It is shown the results from the newest back."""

    def __init__(self) -> None:
        self._last_use: dict[str, int] = {}
        self._replaced: set[tuple[str, str]] = set()

    def idle_for(self, action: Action, result: Entry, age: int) -> int | None:
        """The turns since the result, or its file, was last of use. None if a later step has superseded it.

        An edit that quotes the text it replaces outdates only those lines, and the rest of a read is still needed.
        """
        if not action.path or action.kind not in ("read", "edit", "write") or result.is_error:
            return age
        if action.kind == "read" and {(action.path, ""), (action.path, action.part)} & self._replaced:
            return None
        if not action.old and (action.kind != "read" or "\n" in result.text.strip()):
            self._replaced.add((action.path, action.part if action.kind == "read" else ""))
        return self._last_use.setdefault(action.path, age)
