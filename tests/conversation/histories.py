"""Histories in each provider's own format, written without the code under test."""

import json

from benchmarks.conversations.recall import text_of
from benchmarks.conversations.rules import faults_of
from codectx import Assembler

PROVIDERS = ("openai", "responses", "anthropic")
FORMATS = (*PROVIDERS, "markdown", "xml")
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
PIXEL_URL = f"data:image/png;base64,{PIXEL}"
TASK = "Find out why the checkout total is wrong, and mend it."


def assemble(history, budget=None, format="openai", **request):
    result = Assembler(False).assemble(history=history, budget=budget, format=format, cut_limit=10**6, **request)
    assert result.tokens.used <= result.tokens.budget
    if format in PROVIDERS:
        assert faults_of(result.prompt, format) == []
    return result


def sent(result):
    return text_of(result.prompt)


def messages_of(result):
    return result.prompt.get("messages") or result.prompt["input"]


def cuts(result):
    return {cut.id: cut for cut in result.cut}


def codes(result):
    return [warning.code for warning in result.warnings]


def user(text, **labels):
    return {"role": "user", "content": text, **labels}


def assistant(text, **labels):
    return {"role": "assistant", "content": text, **labels}


def step(calls, provider="openai", said="", thought=""):
    """`calls` are (id, tool, arguments, result)."""
    if provider == "openai":
        made = [
            {"id": name, "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
            for name, tool, arguments, _ in calls
        ]
        results = [{"role": "tool", "tool_call_id": call[0], "content": call[3]} for call in calls]
        return [{"role": "assistant", "content": said or None, "tool_calls": made}, *results]
    if provider == "responses":
        reasoning = {"type": "reasoning", "id": f"rs_{calls[0][0]}", "summary": [], "encrypted_content": thought}
        made = [
            {"type": "function_call", "id": f"fc_{name}", "call_id": name, "name": tool, "arguments": json.dumps(given)}
            for name, tool, given, _ in calls
        ]
        results = [{"type": "function_call_output", "call_id": call[0], "output": call[3]} for call in calls]
        return [reasoning] * bool(thought) + [assistant(said)] * bool(said) + made + results
    blocks = [{"type": "thinking", "thinking": thought, "signature": f"sig-{calls[0][0]}"}] * bool(thought)
    blocks += [{"type": "text", "text": said}] * bool(said)
    blocks += [{"type": "tool_use", "id": name, "name": tool, "input": given} for name, tool, given, _ in calls]
    results = [{"type": "tool_result", "tool_use_id": call[0], "content": call[3]} for call in calls]
    return [assistant(blocks), user(results)]


def image_message(provider):
    if provider == "openai":
        return user([{"type": "text", "text": "See this."}, {"type": "image_url", "image_url": {"url": PIXEL_URL}}])
    if provider == "responses":
        image = {"type": "input_image", "image_url": PIXEL_URL, "detail": "auto"}
        return user([{"type": "input_text", "text": "See this."}, image])
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PIXEL}}
    return user([{"type": "text", "text": "See this."}, image])


def log(number, lines=40):
    return "\n".join(f"job {number} worker {line} handled batch {number * line} in time" for line in range(lines))


def run(number, output=None, provider="openai", **parts):
    call = (f"call_{number}", "bash", {"command": f"make job{number}"}, log(number) if output is None else output)
    return step([call], provider, **parts)


def agent(steps, provider="openai", start=0, **parts):
    made = [message for number in range(start, start + steps) for message in run(number, provider=provider, **parts)]
    return made if start else [user(TASK), *made]


def chat(turns, start=0):
    return [
        message
        for number in range(start, start + turns)
        for message in (user(f"What happened in run {number}?"), assistant(log(number, 8).replace("\n", ". ")))
    ]
