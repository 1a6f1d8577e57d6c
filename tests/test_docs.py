"""The examples in the docs run."""

import csv
import re
import shlex
from pathlib import Path

import pytest

from graphdis import registry
from graphdis.data.catalogue import DATASETS

DOCS = Path(__file__).parents[1] / "docs"


def page(name):
    return (DOCS / name).read_text("utf-8")


def blocks_of(name, language):
    return re.findall(rf"```{language}\n(.*?)```", page(name), re.S)


def block(name, language):
    return blocks_of(name, language)[0]


def follow(cli, commands):
    for line in commands.splitlines():
        cli(*shlex.split(line.removeprefix("graphdis ")))


def test_the_walk_from_two_files_to_predictions(cli):
    for name, text in zip(("edges", "nodes"), blocks_of("own-graphs.md", "csv"), strict=True):
        Path(f"{name}.csv").write_text(text)
    follow(cli, block("own-graphs.md", "sh"))
    with Path("predictions.csv").open() as file:
        predicted = {row["id"]: row["prediction"] for row in csv.DictReader(file)}
    assert (predicted["yul"], predicted["zed"]) == ("leaves", "stays")


def test_the_attack_plugin_example(cli):
    Path("my_attack.py").write_text(blocks_of("plugins.md", "python")[1])
    result = cli(*blocks_of("plugins.md", "sh")[1].split()[1:], "--json")
    assert (result["method"], result["flips"]) == ("unlink", 259)


@pytest.mark.slow
def test_the_experiment_and_tuning_examples(cli):
    Path("depth.yaml").write_text(block("experiments.md", "yaml"))
    follow(cli, "".join(blocks_of("experiments.md", "sh")))
    assert "| adgcn layers=2 |" in Path("sweep/depth.md").read_text("utf-8")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "made"),
    [
        ("attacks.md", "attacked/flips.csv"),
        ("analysis.md", "report.html"),
        ("adgcn-plus.md", "refined/changes.csv"),
    ],
)
def test_a_pages_first_commands(cli, name, made):
    follow(cli, block(name, "sh"))
    assert Path(made).stat().st_size


def test_every_link_between_pages_leads_somewhere():
    for path in (*DOCS.glob("*.md"), DOCS.parent / "README.md"):
        for file, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", path.read_text("utf-8")):
            text = (path.parent / (file or path.name)).read_text("utf-8").lower()
            titles = re.findall(r"^#+ (.*)", text, re.M)
            assert anchor in ["", *(re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles)]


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
    assert all(f"`{entry.name}`" in page("attacks.md") for entry in registry.entries("attack"))
    for data in DATASETS.values():
        assert f"| `{data.name}` | {data.nodes:,} | {data.edges:,} |" in page("data.md")
