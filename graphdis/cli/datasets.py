from graphdis.cli import flags
from graphdis.cli.terminal import print_json, print_table, say

SIZES = ("nodes", "edges", "features", "classes")


def datasets(as_json: flags.Json = False) -> None:
    """List the datasets, and whether each is on this machine."""
    from graphdis.data.catalogue import DATASETS
    from graphdis.data.download import cache_folder

    rows = [
        {
            **{key: getattr(dataset, key) for key in ("name", *SIZES, "split")},
            "files": "built in"
            if dataset.source is None
            else ("local" if dataset.source.is_local() else "download"),
        }
        for dataset in DATASETS.values()
    ]
    if as_json:
        print_json({"datasets": rows, "cache": str(cache_folder())})
        return
    cells = (
        [f"{value:,}" if key in SIZES else value for key, value in row.items()] for row in rows
    )
    print_table(["Dataset", *map(str.title, SIZES), "Split", "Files"], cells, range(1, 5))
    say(f"Files are sought under $GRAPHDIS_DATA, then in {cache_folder()}.", "dim")
