import json
from typing import Annotated, Any

from typer import Argument

from graphdis import registry
from graphdis.cli import flags
from graphdis.cli.terminal import print_json, print_table, say, working


def models(
    name: Annotated[str | None, Argument(help="Show this model's settings.")] = None,
    plugins: flags.Plugins = None,
    as_json: flags.Json = False,
) -> None:
    """List the models, or one model's settings."""
    with working():
        for file in plugins or ():
            registry.add_file(file)
        entries = [registry.find(name)] if name else registry.entries()
        rows = [{"name": e.name, "summary": e.summary, "origin": e.origin} for e in entries]
        settings = _settings(name) if name else []
    if as_json:
        print_json({**rows[0], "settings": settings} if name else {"models": rows})
    elif name:
        say(f"{rows[0]['name']}: {rows[0]['summary']}", "bold")
        print_table(
            ["Setting", "Default", "Meaning"],
            (
                [s["key"], json.dumps(s["default"]).strip('"'), f"{s['help']} [{s['accepts']}]"]
                for s in settings
            ),
        )
        say("A dataset's shipped recipe overrides these. Change one with --set KEY=VALUE.", "dim")
    else:
        print_table(["Model", "What it is", "From"], (row.values() for row in rows))
        say("`graphdis models NAME` shows a model's settings.", "dim")


def _settings(model: str) -> list[dict[str, Any]]:
    from graphdis.experiments.recipe import setting_specs

    defaults = registry.find(model).load().defaults
    return [
        {
            "key": key,
            "default": defaults.get(key, spec.default),
            "accepts": spec.accepts,
            "help": spec.help,
            "search": spec.search,
        }
        for key, spec in setting_specs(model).items()
        if key != "data.name" and not key.startswith("reference.")
    ]
