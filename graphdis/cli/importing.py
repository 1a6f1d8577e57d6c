from pathlib import Path
from typing import Annotated

from typer import Option

from graphdis.cli import flags
from graphdis.cli.calling import call


def import_graph(
    edges: Annotated[
        Path,
        Option(
            metavar="FILE", help="A table of edges, or a whole graph: GraphML, GML, npz or mat."
        ),
    ],
    nodes: Annotated[
        Path | None, Option(metavar="FILE", help="A table of ids, labels and features.")
    ] = None,
    features: Annotated[
        Path | None, Option(metavar="FILE", help="A table, JSON lists by id, npy or npz.")
    ] = None,
    id: Annotated[
        str | None, Option(metavar="COLUMN", help="The ids. Default: those that the edges use.")
    ] = None,
    label: Annotated[
        str | None, Option(metavar="COLUMN", help="The labels. Default: label, class or the like.")
    ] = None,
    unknown: Annotated[
        list[str] | None, Option(metavar="VALUE", help="A label that means none. Repeatable.")
    ] = None,
    split_column: Annotated[
        str | None, Option(metavar="COLUMN", help="A column of train, val and test.")
    ] = None,
    source: Annotated[str | None, Option(metavar="COLUMN", help="One end of each edge.")] = None,
    target: Annotated[str | None, Option(metavar="COLUMN", help="The other end.")] = None,
    weight: Annotated[str | None, Option(metavar="COLUMN", help="The edges' weights.")] = None,
    ignore: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Leave a column out. Repeatable.")
    ] = None,
    keep: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Use a column that looks like an id. Repeatable."),
    ] = None,
    out: flags.Out = None,
    force: flags.Force = False,
    as_json: flags.Json = False,
    quiet: flags.Quiet = False,
) -> None:
    """Check your own graph's files, and save them as a graph folder."""
    unknown, ignore, keep = unknown or [], ignore or [], keep or []
    call("import_graph", locals())
