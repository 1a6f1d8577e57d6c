"""The graph that every command and every model works on."""

import hashlib
import json
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeVar

import torch
from torch import Tensor
from torch.utils.weak import WeakIdKeyDictionary

from graphdis.data import arrays
from graphdis.errors import InputError
from graphdis.ops.sparse import SparseMatrix

T = TypeVar("T")

UNKNOWN = -1  # the label of a node that has none

_from_features = WeakIdKeyDictionary()


class Split(NamedTuple):
    """Three disjoint boolean masks over the nodes."""

    train: Tensor
    val: Tensor
    test: Tensor


class Sample(NamedTuple):
    """How a batch lies in its graph."""

    whole: "Graph"
    members: Tensor  # its nodes' numbers there
    focus: int  # so many nodes, the first, have their neighbourhoods; the rest only serve them
    matrices: tuple[SparseMatrix, ...]  # the model's, among the members

    def local(self, by_node: Any) -> Any:
        if isinstance(by_node, SparseMatrix):
            return by_node.take(self.members)
        return by_node.index_select(0, self.members)


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """An undirected graph with node features and labels. Build one with `from_arrays`.

    A graph never changes: the `with_` methods return new ones, so nothing cached goes stale.
    """

    features: Tensor | SparseMatrix  # [nodes, features]; sparse where most values are zero
    adjacency: SparseMatrix  # symmetric, with positive weights and no self-loops
    y: Tensor  # [nodes] of places in `classes`, or multi-label [nodes, classes] of 0, 1; or UNKNOWN
    classes: tuple[str, ...]
    split: Split  # all false if the graph has no split
    split_name: str
    name: str
    ids: tuple[str, ...] = ()  # the user's own, if any; `node_ids` always has them
    feature_names: tuple[str, ...] = ()  # if the features have names
    origin: Mapping[str, Any] = field(default_factory=dict)  # where it came from, as JSON values
    encoding: Mapping[str, Any] = field(default_factory=dict)  # how columns became features
    sample: Sample | None = None  # if it is a batch, whose only edges are `sample.matrices`
    _derived: dict[Hashable, Any] = field(default_factory=dict, init=False)

    @classmethod
    def from_arrays(
        cls,
        x: Any,
        edge_index: Any,
        y: Any,
        *,
        edge_weight: Any = None,
        classes: Sequence[str] | None = None,
        train: Any = None,
        val: Any = None,
        test: Any = None,
        split_name: str = "given",
        name: str = "graph",
        ids: Sequence[object] = (),
        feature_names: Sequence[str] = (),
        origin: Mapping[str, Any] | None = None,
        encoding: Mapping[str, Any] | None = None,
    ) -> Self:
        """Check and convert tensors, arrays or lists; `x` may be a scipy sparse matrix.

        `edge_index` is [2, edges]. Direction, repeats, self-loops and edges of weight 0 are
        dropped. `train`, `val` and `test` are masks or lists of nodes: give all three or none.
        If `x` is None, each node is described by its neighbours.
        """
        features = None if x is None else arrays.features(x)
        nodes = len(y) if features is None else features.shape[0]
        labels, names = arrays.labels(y, nodes, classes)
        parts = {"train": train, "val": val, "test": test}
        split = Split(*(arrays.mask(key, part, nodes) for key, part in parts.items()))
        if (torch.stack(split).sum(0) > 1).any():
            raise InputError("train, val and test share nodes. Put each node in one at most.")
        adjacency = arrays.adjacency(edge_index, edge_weight, nodes)
        if features is None:
            features, encoding = (
                arrays.structural(adjacency, nodes),
                {**(encoding or {}), "structural": True},
            )
        own = (
            arrays.names("ids", ids, nodes),
            arrays.names("feature_names", feature_names, features.shape[1]),
        )
        return cls(
            features,
            adjacency,
            labels,
            names,
            split,
            split_name,
            name,
            *own,
            origin or {},
            encoding or {},
        )

    @classmethod
    def from_pyg(cls, data: Any) -> Self:
        """Convert a `torch_geometric.data.Data`, with any masks and `edge_weight` it has."""
        masks: dict[str, Any] = {p: getattr(data, f"{p}_mask", None) for p in Split._fields}
        y = torch.full((data.num_nodes,), UNKNOWN) if data.y is None else data.y
        return cls.from_arrays(data.x, data.edge_index, y, edge_weight=data.edge_weight, **masks)

    def __repr__(self) -> str:
        sizes = f"{self.nodes} nodes, {self.edges} edges, {self.features.shape[1]} features"
        return f"Graph({self.name!r}: {sizes}, {len(self.classes)} classes)"

    @property
    def nodes(self) -> int:
        return len(self.y)

    @cached_property
    def node_ids(self) -> tuple[str, ...]:
        """What the user calls each node: its id, or else its number."""
        return self.ids or tuple(map(str, range(self.nodes)))

    def node(self, node_id: object) -> int:
        """The number of the node with this id."""
        if (found := self._numbers.get(str(node_id))) is None:
            raise InputError(
                f"{self.name} has no node {str(node_id)!r}. Its ids look like {self.node_ids[0]!r}."
            )
        return found

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {node_id: number for number, node_id in enumerate(self.node_ids)}

    @property
    def edges(self) -> int:
        """The number of distinct undirected pairs."""
        return len(self.adjacency.values) // 2

    @property
    def multilabel(self) -> bool:
        return self.y.ndim == 2

    @property
    def structural(self) -> bool:
        """Whether the features were made from the edges."""
        return bool(self.encoding.get("structural"))

    @property
    def labelled(self) -> Tensor:
        return self.y.view(self.nodes, -1)[:, 0] != UNKNOWN

    @property
    def train(self) -> Tensor:
        return self.split.train

    @property
    def val(self) -> Tensor:
        return self.split.val

    @property
    def test(self) -> Tensor:
        return self.split.test

    @cached_property
    def train_nodes(self) -> Tensor:
        return self.train.nonzero().flatten()

    @property
    def whole(self) -> "Graph":
        """The graph that this is a batch of, or else itself."""
        return self.sample.whole if self.sample else self

    @property
    def focus(self) -> int:
        """How many nodes, from the first, a model can score in full."""
        return self.sample.focus if self.sample else self.nodes

    def local(self, by_node: Any) -> Any:
        """This graph's rows of a tensor or matrix that has one for each node of the whole."""
        return self.sample.local(by_node) if self.sample else by_node

    @cached_property
    def x(self) -> Tensor:
        """The features as a dense tensor. `features` is faster where they are sparse."""
        return self.features.to_dense()

    @cached_property
    def edge_index(self) -> Tensor:
        """[2, 2 x edges], each edge in both directions, as PyG's layers take it."""
        return torch.stack([self.adjacency.rows, self.adjacency.columns])

    @property
    def edge_weight(self) -> Tensor:
        return self.adjacency.values

    @cached_property
    def looped(self) -> SparseMatrix:
        """The adjacency with a self-loop of weight 1 at each node."""
        return self.adjacency.with_self_loops()

    @cached_property
    def propagation(self) -> SparseMatrix:
        """A GCN's matrix: the adjacency with self-loops, normalised symmetrically."""
        return self.looped.degree_normalized()

    def label_text(self, label: int | Sequence[int]) -> str:
        """A row of `y` in the classes' names, with semicolons between several."""
        if isinstance(label, int):
            return "" if label == UNKNOWN else self.classes[label]
        return ";".join(name for name, has in zip(self.classes, label, strict=True) if has == 1)

    def derived(self, make: Callable[..., T], *args: Hashable) -> T:
        """`make(self, *args)`, computed once for this graph."""
        if (make, args) not in self._derived:
            self._derived[make, args] = make(self, *args)
        return self._derived[make, args]

    def from_features(self, make: Callable[..., T], *args: Hashable) -> T:
        """`make(self.features, *args)`, computed once for all the graphs that share them."""
        made = _from_features.setdefault(self.features, {})
        if (make, args) not in made:
            made[make, args] = make(self.features, *args)
        return made[make, args]

    def with_labels(self, y: Any) -> Self:
        return replace(self, y=arrays.labels(y, self.nodes, self.classes)[0])

    def with_edges(self, edge_index: Any, edge_weight: Any = None) -> Self:
        return replace(self, adjacency=arrays.adjacency(edge_index, edge_weight, self.nodes))

    def with_soft_edges(self, edge_index: Tensor, chances: Tensor) -> Self:
        """Edges that exist to a degree in (0, 1], which gradients reach. Give both directions."""
        rows, columns = edge_index
        adjacency = SparseMatrix.from_entries(rows, columns, chances, self.adjacency.shape)
        return replace(self, adjacency=adjacency)

    def with_split(self, split: Split, name: str) -> Self:
        """Nodes with no label are left out of every part."""
        labelled = Split(*(part & self.labelled for part in split))
        return replace(self, split=labelled, split_name=name)

    def with_normalized_features(self) -> Self:
        """Scale each node's features so that their absolute values sum to 1."""
        x = self.features
        if isinstance(x, SparseMatrix):
            sums = x.with_values(x.values.abs()).row_sums()
            return replace(self, features=x.with_values(x.values / sums[x.rows]))
        return replace(self, features=torch.nn.functional.normalize(x, p=1, dim=1))

    def for_model(self, device: torch.device) -> Self:
        """What a model may see: no label but the training nodes', and no held-out set."""
        train, nobody = self.train.to(device), torch.zeros_like(self.train, device=device)
        return replace(
            self,
            features=self.features.to(device),
            adjacency=self.adjacency.to(device),
            y=self.y.to(device).where(train[:, None] if self.multilabel else train, UNKNOWN),
            split=Split(train, nobody, nobody),
        )

    def tensors(self) -> dict[str, Tensor]:
        """The whole content, but for names, with each edge once."""
        once = self.adjacency.rows < self.adjacency.columns
        x = self.features
        if isinstance(x, SparseMatrix):
            features = {
                "x_offsets": x.pattern.offsets,
                "x_columns": x.columns,
                "x_values": x.values,
                "x_shape": torch.tensor(x.shape),
            }
        else:
            features = {"x": x}
        edges = {"edge_index": self.edge_index[:, once], "edge_weight": self.edge_weight[once]}
        return features | edges | {"y": self.y} | self.split._asdict()

    @cached_property
    def fingerprint(self) -> str:
        """A SHA-256 of the content. Stored runs hold it, so it is part of their format."""
        digest = hashlib.sha256(json.dumps(self.classes).encode())
        for key, tensor in sorted(self.tensors().items()):
            digest.update(f"{key}{list(tensor.shape)}".encode())
            digest.update(tensor.contiguous().numpy().data)
        if self.ids or self.feature_names:
            digest.update(json.dumps([self.ids, self.feature_names]).encode())
        return digest.hexdigest()
