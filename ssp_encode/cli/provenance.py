"""The commands behind a store and a report."""

import re
import shlex
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath

import click
from click.core import ParameterSource

from ssp_encode._util.types import listed

_PATHS = ("data", "against", "output", "database", "pssm_folder", "prefer", "role")
_NAMED_PATHS = ("track", "function")  # these may start with NAME=
_STORES_COMMANDS = "ssp_encode.stores_commands"


def remember_commands(commands: Iterable[str]) -> None:
    """Keep the commands of a store that this command has read."""
    known = click.get_current_context().meta.setdefault(_STORES_COMMANDS, [])
    known += [command for command in commands if command not in known]


def report_commands() -> list[str]:
    """List the commands that made the stores, and last this one as it was typed."""
    earlier = click.get_current_context().meta.get(_STORES_COMMANDS, [])
    return [*earlier, shlex.join(["ssp-encode", *sys.argv[1:]])]


def store_command() -> str:
    """Write this command for a store, which may be passed on. So its paths lose their folders."""
    context = click.get_current_context()
    words = ["ssp-encode", str(context.info_name)]
    for parameter in context.command.params:
        name = str(parameter.name)
        if name in context.params and context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            words += _words(parameter, context.params[name])
    return shlex.join(words)


def _words(parameter: click.Parameter, given: object) -> Iterator[str]:
    for value in listed(given):
        if isinstance(parameter, click.Option):
            yield parameter.opts[0]
        if not isinstance(value, bool):
            yield _without_folders(str(parameter.name), str(value))


def _without_folders(parameter: str, text: str) -> str:
    if parameter in _NAMED_PATHS and (named := re.fullmatch(r"([\w.-]+=)(.*)", text)):
        return named[1] + PurePath(named[2]).name
    is_path = parameter in (*_PATHS, *_NAMED_PATHS) or (parameter == "model" and Path(text).exists())
    return PurePath(text).name or "." if is_path else text
