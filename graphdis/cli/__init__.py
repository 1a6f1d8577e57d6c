"""The command line. Commands import torch only once they run, so that help is quick."""

import io
import sys
from typing import Annotated

import typer

import graphdis
from graphdis.cli.attack import attack
from graphdis.cli.cluster import cluster
from graphdis.cli.datasets import datasets
from graphdis.cli.evaluate import evaluate
from graphdis.cli.explain import explain
from graphdis.cli.importing import import_graph
from graphdis.cli.plugins import attacks, models
from graphdis.cli.predict import predict
from graphdis.cli.recipes import recipes
from graphdis.cli.refine import refine
from graphdis.cli.report import report
from graphdis.cli.run import run
from graphdis.cli.train import train
from graphdis.cli.tune import tune

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("import")(import_graph)
app.command()(train)
app.command("eval")(evaluate)
app.command()(predict)
app.command()(cluster)
app.command()(refine)
app.command()(attack)
app.command()(explain)
app.command()(report)
app.command()(run)
app.command()(tune)
app.command()(models)
app.command()(attacks)
app.command()(datasets)
app.command()(recipes)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"graphdis {graphdis.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    """Disentangled, robust learning on graphs. Try: graphdis train adgcn"""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every terminal has "±"
    app(prog_name="graphdis")
