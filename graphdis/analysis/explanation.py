"""What can be said of one trained model: of its components, its attention, and one node."""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from graphdis.analysis import representation as measures
from graphdis.data.graph import Graph
from graphdis.sdk import Assignment, Model, Output, unit

TOP_FEATURES, MOST_COMPARED = 10, 100
CPU = torch.device("cpu")


class Explanation:
    """`graph` has all its labels. They are shown beside the findings; the model sees none."""

    def __init__(self, model: Model[Any], graph: Graph, device: torch.device) -> None:
        self.graph, self._seen = graph, graph.for_model(CPU)
        output = model.requires_grad_(False)(graph.for_model(device))
        parts = {name: part.to(CPU) for name, part in vars(output).items() if part is not None}
        self.model, self.output = model.cpu(), Output(**parts)
        self.classes = measures.main_class(graph)

    @cached_property
    def assignment(self) -> Assignment | None:
        return self.model.link_assignment(self._seen)

    @cached_property
    def component_names(self) -> list[str]:
        count = 0 if self.output.components is None else self.output.components.shape[1]
        return list(self.model.component_names) or [str(k + 1) for k in range(count)]

    def drivers(self) -> dict[str, list[dict[str, Any]]]:
        """For each component, the features that move it most, beyond what they do to the rest."""
        if (weights := self.model.input_weights()) is None:
            return {}
        influence = measures.influence(weights, self.graph.features)
        shares = influence / influence.sum(0).clamp_min(1e-20)
        others = (shares.sum(1, keepdim=True) - shares) / max(1, shares.shape[1] - 1)
        best = (shares - others / 2).T.topk(min(TOP_FEATURES, len(shares))).indices
        names = self.graph.feature_names
        return {
            component: [
                {"feature": names[f] if names else f"feature {f}", "share": float(shares[f, k])}
                for f in sorted(best[k].tolist(), key=lambda f: -float(shares[f, k]))
            ]
            for k, component in enumerate(self.component_names)
        }

    def attention(self) -> dict[str, dict[str, float]]:
        """The mean weight of each channel, for each class that has nodes."""
        if (weights := self.output.attention) is None:
            return {}
        return {
            name: self._by_channel(weights[members].mean(0))
            for place, name in enumerate(self.graph.classes)
            if (members := self.classes == place).any()
        }

    def _by_channel(self, weights: Tensor) -> dict[str, float]:
        names = self.model.attention_names or map(str, range(1, len(weights) + 1))
        return dict(zip(names, weights.tolist(), strict=True))

    def summary(self) -> dict[str, Any]:
        found: dict[str, Any] = {"components": self.component_names}
        if (h := self.output.components) is not None:
            found["confusion"] = (matrix := measures.confusion(h)).tolist()
            found["mean_confusion"] = measures.off_diagonal(matrix)
            found["mean_redundancy"] = measures.off_diagonal(measures.redundancy(h))
            if (count := len(self.graph.classes)) <= MOST_COMPARED:
                by_class = (
                    measures.class_similarity(part, self.classes, count) for part in h.unbind(1)
                )
                found["class_similarity"] = [each.tolist() for each in by_class]
        if self.assignment is not None:
            from graphdis.analysis import factors

            found["convergence"] = measures.convergence(self.assignment).tolist()
            if people := factors.planted(self.graph):
                found["factor_recovery"] = factors.recovery(self.assignment, people)
        return found | {"features": self.drivers(), "attention": self.attention()}

    def node(self, node: int, chances: Tensor) -> dict[str, Any]:
        """`chances` holds every node's probability of each class."""
        graph, output = self.graph, self.output
        used = graph.adjacency if output.edges is None else output.edges
        given, heard = (matrix.row_block(node, node + 1) for matrix in (graph.adjacency, used))
        others = torch.cat([given.columns, heard.columns]).unique()
        nodes = torch.full_like(others, node)
        columns: dict[str, list[Any]] = {"weight": used.at(nodes, others).tolist()}
        if (assignment := self.assignment) is not None:
            shares, best = assignment.shares(nodes, others).max(1)
            weights = torch.zeros(len(others), len(self.component_names))
            entries = slice(*assignment.heard.pattern.offsets[node : node + 2].tolist())
            places = torch.searchsorted(others, assignment.heard.columns[entries])
            weights[places] = assignment.weights[entries]
            columns = {
                "component": [self.component_names[k] for k in best],
                "share": shares.tolist(),
                "weight": weights[torch.arange(len(others)), best].tolist(),
            }
        elif output.components is not None:
            h = unit(output.components)
            cosines, best = (h[node] * h[others]).sum(2).max(1)
            names = [self.component_names[k] for k in best]
            columns = {"component": names, "cosine": cosines.tolist()} | columns
        if (trust := self.model.edge_trust(self._seen)) is not None:
            columns["trust"] = graph.adjacency.with_values(trust).at(nodes, others).tolist()
        added = (graph.adjacency.at(nodes, others) == 0).tolist()
        neighbours = [
            self._about(other, chances)
            | {key: values[i] for key, values in columns.items()}
            | {"edge": "added" if added[i] else "given"}
            for i, other in enumerate(others.tolist())
        ]
        attention = {} if output.attention is None else self._by_channel(output.attention[node])
        return self._about(node, chances) | {
            "probabilities": dict(zip(graph.classes, chances[node].tolist(), strict=True)),
            "attention": attention,
            "neighbours": sorted(neighbours, key=lambda row: -float(row["weight"])),
        }

    def _about(self, node: int, chances: Tensor) -> dict[str, Any]:
        graph, (confidence, best) = self.graph, chances[node].max(0)
        return {
            "id": graph.node_ids[node],
            "prediction": graph.classes[best],
            "confidence": float(confidence),
            "label": graph.label_text(graph.y[node].tolist()),
        }
