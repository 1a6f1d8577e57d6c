"""The HTML page, and users' text in pages, terminals and spreadsheets."""

import os
import re
import shutil
import subprocess
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import pytest

import graphdis

HOSTILE = "<script>document.title='x'</script>", "=1+1 [red]$\\frac{$", "\x1b[31m<img src=//a>&amp;"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.addresses += [value for key, value in attributes if key in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def results(blocks, tmp_path_factory):
    root, short = tmp_path_factory.mktemp("results"), {"train.epochs": 5}
    graph = replace(
        blocks,
        name=HOSTILE[0],
        classes=HOSTILE,
        ids=tuple(f"{HOSTILE[i % 3]}{i}" for i in range(120)),
        feature_names=tuple(f"{HOSTILE[i % 3]}{i}" for i in range(60)),
    )
    run = graphdis.train("adgcn", graph, epochs=5, seeds=2, out=root / "run")
    graphdis.attack(graph, method="dice", models="gcn", settings=short, out=root / "attack")
    graphdis.cluster(run, out=root / "cluster")
    graphdis.refine(run, out=root / "refine")
    graphdis.explain(run, node=graph.ids[1], out=root / "node")
    graphdis.predict(run, out=root / "predictions.csv")
    graphdis.report(root, out=root / "page.html")
    return root


def test_the_page_holds_each_result_and_needs_nothing_else(results):
    page, run = Page((results / "page.html").read_text("utf-8")), graphdis.load(results / "run")
    score = run.metrics["test_accuracy"]
    expected = f"{100 * score.mean:.1f} ± {100 * score.std:.1f}", "model.iterations", "Homophily"
    assert all(words in page.text for words in (*expected, "Attack: attack", "ACC", *HOSTILE))
    assert page.tags.count("img") == 9
    assert "script" not in page.tags
    assert all(address.startswith(("data:", "#")) for address in page.addresses)


def test_no_cell_is_a_formula(results):
    tables = [path.read_text("utf-8") for path in results.rglob("*.csv")]
    assert len(tables) == 5
    assert all("'=1+1" in text and not re.search(r'(^|,)"?=', text, re.M) for text in tables)


def test_the_terminal_shows_text_as_it_is(results, cli):
    text = cli("explain", results / "run", "--node", f"{HOSTILE[1]}1").stdout
    assert f"Node {HOSTILE[1]}1" in text
    assert "\x1b" not in text


def test_a_folder_with_no_result_is_refused(cli):
    assert "no finished result" in cli("report", ".", status=2).stderr


@pytest.mark.slow
def test_chromium_draws_every_figure_and_runs_no_text(results, tmp_path):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium")
    (probe := tmp_path / "probe.html").write_text(
        f"""<iframe src="{(results / "page.html").as_uri()}" onload="
        const page = this.contentDocument;
        document.body.textContent = ['RESULT', page.title == 'x', page.scripts.length,
            [...page.images].filter(image => image.naturalWidth > 300).length,
            page.documentElement.scrollWidth <= 1000].join(' ')" width=1000></iframe>"""
    )
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --allow-file-access-from-files --dump-dom"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [chromium, *flags.split(), f"--user-data-dir={Path('profile').absolute()}"]
    shown = subprocess.run([*command, probe.as_uri()], capture_output=True, text=True, timeout=120)
    assert "RESULT false 0 9 true" in shown.stdout
