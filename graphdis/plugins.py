"""In a checkout, `graphdis.plugins` is the top-level folder. The wheel holds the folder here."""

from pathlib import Path

__path__ = [str(Path(__file__).parents[1] / "plugins")]
