"""Options, recipes and their precedence."""

from dataclasses import FrozenInstanceError, dataclass
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import graphdis
from graphdis import InputError, registry
from graphdis.data.catalogue import DATASETS
from graphdis.experiments import published, recipe, settings
from graphdis.experiments.recipe import Recipe
from graphdis.options import Options, option, specs
from graphdis.sdk import SupervisedOptions

SHIPPED = {name: path for name, path in published.shipped_recipes().items() if "/" in name}


def resolved(text=None, data="demo", model="gcn", **overrides):
    path = None
    if text is not None:
        (path := Path("mine.yaml")).write_bytes(text.encode() if isinstance(text, str) else text)
    sets = {key.replace("__", "."): value for key, value in overrides.items()}
    return recipe.resolve([model], data, settings.read(path) if path else {}, settings.given(sets))[
        0
    ][0]


@pytest.mark.parametrize("path", SHIPPED.values(), ids=SHIPPED)
def test_a_shipped_recipe_is_valid_and_is_found(path):
    plan, (data, _, command) = Recipe.from_settings(settings.read(path)), path.stem.partition(".")
    assert data in (plan.data.name, recipe.OWN_GRAPHS)
    assert recipe.shipped(plan.name, data, plan.data.split, command)[-1] == path
    if data != recipe.OWN_GRAPHS:
        assert graphdis.run(path, dry_run=True)["results"]


def test_published_figures_name_real_models_and_datasets():
    for table in published.tables():
        assert {row.split()[0] for row in table["rows"]} <= set(registry.models())
        assert {column.split()[0] for column in table["columns"]} <= set(DATASETS)
    sage = registry.find("sage").load().Options
    figures = [
        published.figures("sage", sage(aggregator=name), "computers random", "train")
        for name in ("mean", "maxpool")
    ]
    assert figures == [{"source": "ADGCN paper, Table 3", "test_accuracy": 0.824}, {}]


def test_defaults_then_shipped_then_file_then_set(monkeypatch):
    Path("shipped.yaml").write_text("model: {hidden: 1, layers: 1, lr: 1}")
    monkeypatch.setattr(recipe, "shipped", lambda *_: [Path("shipped.yaml")])
    model = resolved("model: {layers: 2, lr: 2}", model__lr="3").model
    assert (model.dropout, model.hidden, model.layers, model.lr) == (0.5, 1, 2, 3)


def test_a_published_figure_belongs_to_its_model_dataset_and_split():
    text = "model: {name: gcn}\ndata: {name: demo, split: public}\nreference: {test_accuracy: 0.5}"
    assert resolved(text).reference.test_accuracy == 0.5
    assert resolved(text, data__split="random").reference.test_accuracy is None
    assert resolved(text, model="mlp").reference.test_accuracy is None


def test_a_runs_recipe_trains_the_same_run():
    first = graphdis.train("gcn", seeds=2, seed=4, split=0.5, epochs=3, settings={"model.lr": 1e-5})
    again = graphdis.train("gcn", recipe=first.path / "recipe.yaml")
    assert (again.recipe, again.metrics) == (first.recipe, first.metrics)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_recipe_as_an_editor_saves_it(encoding):
    text = "# café\nmodel:\n  weight_decay: 5e-3\ndata:\n  normalize_features: yes\ntrain:\n"
    plan = resolved(text.replace("\n", "\r\n").encode(encoding))
    assert (plan.model.weight_decay, plan.data.normalize_features) == (0.005, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model:\n  hiden: 3", r"mine\.yaml, line 2: .*Did you mean 'model\.hidden'"),
        ("model:\n  epochs: 3", r"Did you mean 'train\.epochs'"),
        ("modle:\n  hidden: 3", "line 1: .*Did you mean 'model'"),
        ("model:\n  lr: 1\n  lr: 2", "line 3: 'lr' is given twice"),
        ("model:\n  hidden: 2.5", "line 2: model.hidden cannot be '2.5'.*integer"),
        ("model:\n  dropout: 1", "from 0 to under 1"),
        ("model:\n  lr: nan", "model.lr cannot be"),
        ("train:\n  select: test_accuracy", "val_accuracy | val_loss"),
        ("model:\n  lr: !!python/object/apply:os.getcwd []", "model.lr cannot be"),
        ("model:\n  lr:\n    a: 1", "line 2: expected a plain value"),
        ("model: gcn", "line 1: expected lines"),
        ("model: [", "bad YAML"),
        ("", "is empty"),
        ("format: 2", "has format 2"),
        (b"\xff\x00\x80", "Save it as UTF-8"),
        pytest.param("#" * 200_000, "too large", id="large"),
    ],
)
def test_a_fault_in_a_recipe_is_named_with_its_place(text, message):
    with pytest.raises(InputError, match=message):
        resolved(text)


words = st.sampled_from(
    ["model", "train", "data", "format", "name", "lr", "epochs", "split", "1", ""]
)


@given(
    st.recursive(words | st.none(), lambda s: st.lists(s) | st.dictionaries(words, s), max_leaves=8)
)
def test_any_yaml_gives_a_recipe_or_a_clear_error(tmp_path_factory, content):
    (path := tmp_path_factory.getbasetemp() / "any.yaml").write_text(yaml.safe_dump(content))
    try:
        result = recipe.resolve(["gcn"], "demo", settings.read(path), {})[0][0].name
    except InputError as error:
        result = str(error)
    assert result == "gcn" or "any.yaml" in result or "split" in result or "share" in result


def test_options_are_checked_frozen_and_inherit_their_bounds():
    @dataclass(frozen=True, kw_only=True)
    class Mine(SupervisedOptions):
        dropout: float = 0.1
        widths: tuple[int, ...] = option((1,), "Widths.")
        cap: int | None = option(3, "A limit.", ge=1)

    mine = Mine(**settings.assignments(["widths=[4, 8]", "cap=null"]))
    assert (mine.dropout, mine.widths, mine.cap) == (0.1, (4, 8), None)
    assert specs(Mine)["dropout"].help == "Dropout rate."
    for wrong in ({"dropout": 2}, {"hidden": True}, {"cap": 0}):
        with pytest.raises(InputError):
            Mine(**wrong)
    with pytest.raises(FrozenInstanceError):
        mine.cap = 1


def test_options_that_lack_the_decorator_are_refused():
    class Mine(Options):
        hops: int = option(1, "Hops.")

    with pytest.raises(InputError, match="@dataclass"):
        specs(Mine)
