"""The whole prompt as Markdown or XML, from stable to volatile."""

from collections.abc import Sequence

from codectx.budget.candidates import Choice
from codectx.render.context import render_context
from codectx.render.markup import Markup


def render_text(choices: Sequence[Choice], markup: Markup) -> str:
    fixed = {choice.candidate.id: choice.form.text for choice in choices if choice.candidate.bucket == "system"}
    sections = [
        markup.section("system", [markup.words(fixed["system"])]) if "system" in fixed else "",
        markup.section("pins", pins) if (pins := [markup.words(fixed[key]) for key in fixed if "pin:" in key]) else "",
        render_context(choices, markup),
        markup.section("query", [markup.words(fixed["query"])]) if "query" in fixed else "",
    ]
    return markup.document([section for section in sections if section])
