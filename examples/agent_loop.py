"""An agent that keeps its whole history, and lets codectx decide what each request carries.

python examples/agent_loop.py MODEL "Where is the tax rate set?"

It reads files below the current folder, and needs the `openai` package and its `OPENAI_API_KEY`.
"""

import json
import sys
from pathlib import Path
from typing import Any

from openai import OpenAI

from codectx import Assembler, CodectxError

MOST_STEPS = 50
TOOLS = [
    {
        "name": name,
        "description": description,
        "parameters": {"type": "object", "properties": {key: {"type": "string"}}},
    }
    for name, key, description in (
        ("read_file", "path", "Read a file of the project."),
        ("expand", "id", "Get the whole text of a message, a result or a symbol that was left out or shortened."),
    )
]


def run_agent(client: OpenAI, model: str, task: str, root: Path, budget: int = 8_000) -> str:
    history: list[Any] = [{"role": "user", "content": task}]
    with Assembler(root) as assembler:
        for _ in range(MOST_STEPS):
            result = assembler.assemble(history=history, tools=TOOLS, format="openai", model=model, budget=budget)
            reply = client.chat.completions.create(**result.prompt).choices[0].message
            history.append(reply)
            if not reply.tool_calls:
                return reply.content or ""
            for call in reply.tool_calls:
                try:
                    arguments = json.loads(call.function.arguments)
                    if call.function.name == "expand":
                        output = assembler.expand(arguments["id"], history=history)
                    else:
                        output = read_file(root, arguments["path"])
                except (CodectxError, OSError, ValueError, KeyError) as fault:
                    output = f"Error: {fault}"
                history.append({"role": "tool", "tool_call_id": call.id, "content": output})
    return f"No answer after {MOST_STEPS} steps."


def read_file(root: Path, path: str) -> str:
    file = (root / path).resolve()
    if not file.is_relative_to(root.resolve()):
        raise ValueError(f"{path} is outside the project.")
    return file.read_text(encoding="utf-8")


if __name__ == "__main__":
    print(run_agent(OpenAI(), sys.argv[1], sys.argv[2], Path.cwd()))
