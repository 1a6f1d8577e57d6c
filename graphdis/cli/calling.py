"""Running a command whose options are the keywords of an API function."""

import inspect
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import graphdis
from graphdis.cli.progress import stages
from graphdis.cli.terminal import print_json, print_summary, say, working
from graphdis.reports import summaries


def call(name: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """Call `graphdis.NAME` with a command's arguments, and print its result."""
    arguments = dict(given)
    as_json, quiet = arguments.pop("as_json"), arguments.pop("quiet")
    with working(quiet), stages(quiet) as progress:
        function = getattr(graphdis, name)
        if "sets" in arguments:
            from graphdis.experiments.settings import assignments

            arguments["settings"] = assignments(arguments.pop("sets") or [])
        if "plugins" in arguments:
            arguments["plugins"] = arguments["plugins"] or ()
        if "progress" in inspect.signature(function).parameters:
            arguments["progress"] = progress
        result = function(**arguments)
    result = result if isinstance(result, dict) else asdict(result)
    if as_json:
        print_json(result)
        return result
    if summary := summaries.BY_COMMAND.get(name.removesuffix("_graph")):
        print_summary(summary(result))
    if result["out"]:
        say(f"Saved in {result['out']}")
    return result
