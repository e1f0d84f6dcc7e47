"""The command line. It translates flags into a request, and results and errors into output and an exit status."""

import atexit
import gc
import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from codectx.cli.output import tell, write, write_json
from codectx.errors import DOES_NOT_FIT, CodectxError

# Each is `module:name` in this package: a function, or a `typer.Typer` for a command that has verbs of its own.
COMMANDS = {
    "assemble": "assemble:assemble",
    "expand": "expand:expand",
    "why": "why:why",
    "index": "index:index",
    "memory": "memory:memory",
    "cache": "cache:cache",
    "profiles": "profiles:profiles",
    "schema": "schema:schema",
}

_CRASHED = 1
_BAD_INPUT = 2
_DOES_NOT_FIT = 3
# What a shell reports for a program that Ctrl-C, or a closed pipe, has ended.
_INTERRUPTED = 130
_PIPE_CLOSED = 141
# Python's own 700 has the collector visit every imported module several times, to find next to nothing.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000


def main() -> NoReturn:
    """Run the process's command line, and exit with its status."""
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    status = _CRASHED
    # Registered first, so that it runs after every other exit handler.
    atexit.register(lambda: _exit_without_teardown(status))
    try:
        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = _INTERRUPTED
    except BrokenPipeError:
        status = _PIPE_CLOSED
    except SystemExit as ending:
        status = ending.code if isinstance(ending.code, int) else int(ending.code is not None)
        raise
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit status."""
    # Only the command that is named gets imported.
    named = [name for name in arguments[:1] if name in COMMANDS or name == "--version"]
    command = typer.main.get_command(_application([name for name in COMMANDS if name in named or not named]))
    try:
        with command.make_context("codectx", list(arguments) or ["--help"]) as context:
            command.invoke(context)
    except typer.Exit as ending:
        return ending.exit_code
    except typer.TyperException as fault:
        return _failed(CodectxError("usage", fault.format_message()), arguments)
    except CodectxError as fault:
        return _failed(fault, arguments)
    return 0


def _exit_without_teardown(status: int) -> NoReturn:
    """Freeing the index and the vocabulary object by object takes longer than most of an answer's steps."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
    os._exit(status)


def _application(names: Iterable[str]) -> typer.Typer:
    application = typer.Typer(
        callback=_codectx,
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for name in names:
        module, _, attribute = COMMANDS[name].partition(":")
        command = getattr(import_module(f"{__name__}.{module}"), attribute)
        if isinstance(command, typer.Typer):
            application.add_typer(command, name=name)
        else:
            application.command(name)(command)
    return application


def _print_version(asked: bool) -> None:
    if asked:
        from importlib import metadata

        try:
            version = metadata.version("codectx-assembler")
        except metadata.PackageNotFoundError:
            version = "(not installed)"
        write(f"codectx {version}\n")
        raise typer.Exit


def _codectx(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """The right lines of a repository and a conversation, inside a hard token budget."""


def _failed(fault: CodectxError, arguments: Sequence[str]) -> int:
    # A usage error comes before any flag has been parsed.
    if "--json" in arguments:
        write_json(fault.to_dict())
    tell([[("error: ", "bold red"), (fault.message, "")]])
    return _DOES_NOT_FIT if fault.code == DOES_NOT_FIT else _BAD_INPUT
