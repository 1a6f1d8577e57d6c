"""The package works away from the checkout. Its dependencies are borrowed from this environment."""

import json
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest
from test_docs import block

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]


def call(*command):
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path):
    for name in ("graphdis", "plugins", "recipes"):
        shutil.copytree(
            ROOT / name, tmp_path / "source" / name, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tmp_path / "source")
    return tmp_path / "source"


def install_and_train(requirement):
    home = Path("env").absolute()
    venv.create(home, symlinks=True)
    paths = sysconfig.get_paths("venv", {"base": str(home), "platbase": str(home)})
    python, command = (Path(paths["scripts"], name) for name in ("python", "graphdis"))
    call(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", requirement)
    Path(paths["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    result = json.loads(call(command, "train", "adgcn", "--json"))
    assert result["metrics"]["test_accuracy"]["mean"] > 0.7
    assert (
        json.loads(call(command, "eval", result["out"], "--json"))["metrics"] == result["metrics"]
    )
    script = "from graphdis.experiments.recipe import *; print(*shipped('gcn', 'cora', ''))"
    assert call(python, "-c", script).startswith(str(home))


def test_from_a_wheel(source):
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", "dist", source)
    (wheel,) = Path("dist").glob("*.whl")
    tops = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert {top for top in tops if not top.endswith(".dist-info")} == {"graphdis"}
    shutil.rmtree(source)
    install_and_train(wheel)


def test_the_plugin_guides_example_installs_and_trains(process):
    (project := Path("project", "my_package")).mkdir(parents=True)
    (project / "my_model.py").write_text(block("plugins.md", "python"))
    header = '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'
    header += '[project]\nname = "my-package"\nversion = "1"\n'
    (project / "__init__.py").touch()
    Path("project/pyproject.toml").write_text(header + block("plugins.md", "toml"))
    call(sys.executable, "-m", "pip", "install", "--target", "site", "./project")
    done = process("train", "smooth", "--json", PYTHONPATH="site")
    assert json.loads(done.stdout)["metrics"]["test_accuracy"]["mean"] > 0.7


def test_from_a_git_url(source):
    git = "git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.invalid"
    for step in (["init"], ["add", "."], ["commit", "-m", "All"]):
        call(*git, *step)
    install_and_train(f"git+{source.as_uri()}")
