"""The layout of ``--help``: commands by job, and options in sections."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import click
from click.core import ParameterSource

from ssp_encode._util.messages import note
from ssp_encode.cli.data_options import READING_FLAGS

_DAILY = "Options"
_OTHERS = "Further options"
_SECTIONS = {
    "Where results go": (
        "--json", "--csv", "--markdown", "--latex", "--report", "--plot", "--plot-width", "--force",
        "--quiet",
    ),
    _OTHERS: (),
    "Reading files": (*READING_FLAGS, "--missing", "--text", "--ignore", "--decimal"),
    "The papers' own": (
        "--metric", "--sampled", "--coefficient", "--samples", "--alpha", "--protocol", "--association",
        "--keep-folds",
    ),
}  # fmt: skip


class Command(click.Command):
    """A command that shows its ``daily`` options first.

    All commands read DATA alike, so that one list of options serves for all steps of a study. A command does
    not offer those of them that are ``idle`` there, and says so if one is given.
    """

    def __init__(
        self, *arguments: Any, daily: Sequence[str], idle: Sequence[str] = (), **keywords: Any
    ) -> None:
        super().__init__(*arguments, **keywords)
        self.daily = daily
        self.idle = [one for one in self.params if isinstance(one, click.Option) and one.opts[0] in idle]
        for option in self.idle:
            option.hidden = True

    def invoke(self, ctx: click.Context) -> Any:
        for option in self.idle:
            if ctx.get_parameter_source(str(option.name)) is ParameterSource.COMMANDLINE:
                note(f"{self.name} has no use for {option.opts[0]}")
        return super().invoke(ctx)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        by_flag = {flag: option for option in self.get_params(ctx) for flag in option.opts}
        section_of = {by_flag[flag]: _DAILY for flag in self.daily}
        for option in self.get_params(ctx):
            named = (title for title, flags in _SECTIONS.items() if set(flags) & set(option.opts))
            section_of.setdefault(option, next(named, _OTHERS))
        rows = defaultdict(list)
        for option, title in section_of.items():
            if isinstance(option, click.Option) and (row := option.get_help_record(ctx)):
                rows[title].append(row)
        for title in filter(rows.__contains__, (_DAILY, *_SECTIONS)):
            with formatter.section(title):
                formatter.write_dl(rows[title])


class Jobs(click.Group):
    """A group that lists its commands under the jobs that they serve."""

    def __init__(self, name: str, jobs: Mapping[str, Sequence[click.Command]], **keywords: Any) -> None:
        super().__init__(name, commands=[one for own in jobs.values() for one in own], **keywords)
        self.jobs = jobs

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for job, commands in self.jobs.items():
            with formatter.section(job):
                formatter.write_dl(
                    [(f"{one.name:<{width}}", one.get_short_help_str(200)) for one in commands]
                )
