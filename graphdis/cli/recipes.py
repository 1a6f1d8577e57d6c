from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from graphdis.cli import flags
from graphdis.cli.terminal import print_json, print_table, say, working
from graphdis.errors import InputError


def recipes(
    name: Annotated[str | None, Argument(help="Show this recipe.")] = None,
    out: Annotated[
        Path | None, Option("--out", "--copy", metavar="FILE", help="Copy it to this file.")
    ] = None,
    force: flags.Force = False,
    as_json: flags.Json = False,
) -> None:
    """List the shipped recipes, or show or copy one."""
    from graphdis import jobs
    from graphdis.experiments import published, settings

    with working():
        if out and not name:
            raise InputError("Name the recipe to copy.")
        paths = {name: published.recipe_named(name)} if name else published.shipped_recipes()
        titles = {
            n: settings.read(path).get("experiment.title", [""])[0] for n, path in paths.items()
        }
        text = paths[name].read_text("utf-8") if name else ""
        if out and name:
            with jobs.result_file(out, "recipe", name, ".yaml", force) as target:
                target.draft.write_text(text, "utf-8")
    if as_json:
        rows = [{"name": each, "title": title} for each, title in titles.items()]
        print_json(rows[0] | {"text": text, "out": out and str(out)} if name else {"recipes": rows})
    elif name:
        say(f"Copied to {out}" if out else text.rstrip())
    else:
        print_table(
            ["Experiment", "Title"], (pair for pair in titles.items() if "/" not in pair[0])
        )
        models: dict[str, list[str]] = {}
        for model, _, data in (each.partition("/") for each in titles if "/" in each):
            models.setdefault(model, []).append(data)
        print_table(
            ["Model", "Tuned for"], ([model, ", ".join(data)] for model, data in models.items())
        )
        say("`graphdis recipes NAME` or `MODEL/DATA` shows one, and `graphdis run` runs it.", "dim")
