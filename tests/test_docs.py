"""The examples in the docs run."""

import re
from pathlib import Path

from graphdis import registry
from graphdis.data.catalogue import DATASETS

DOCS = Path(__file__).parents[1] / "docs"


def page(name):
    return (DOCS / name).read_text("utf-8")


def block(name, language):
    return re.search(rf"```{language}\n(.*?)```", page(name), re.S)[1]


def test_the_python_example():
    names = {}
    exec(block("usage.md", "python"), names)
    assert names["output"].scores.shape == (1500, 5)
    assert names["run"].metrics["test_accuracy"].mean > 0.7


def test_the_recipe_example(cli):
    Path("mine.yaml").write_text(block("usage.md", "yaml"))
    result = cli("train", "adgcn", "--recipe", "mine.yaml", "--json")
    assert (result["split"], result["seeds"]) == ("random", [0, 1, 2])
    assert result["reference"]["test_accuracy"] == 0.9


def test_every_model_and_dataset_is_described():
    assert [name for name in registry.models() if f"`{name}`" not in page("models.md")] == []
    for data in DATASETS.values():
        assert f"| `{data.name}` | {data.nodes:,} | {data.edges:,} |" in page("data.md")
