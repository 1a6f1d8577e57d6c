"""AM-GCN (Wang et al., KDD 2020): attention over topology, feature and common channels."""

from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn

from graphdis.sdk import (
    Features,
    Graph,
    Linear,
    Output,
    Reach,
    Shape,
    SparseMatrix,
    Supervised,
    SupervisedOptions,
    dropout,
    option,
    unit,
)

from .baselines.gcn import FeatureGraphOptions, looped_feature_graph, no_shared_features

ATTENTION_WIDTH = 16


@dataclass(frozen=True, kw_only=True)
class Options(FeatureGraphOptions, SupervisedOptions):
    lr: float = 0.005
    hidden: int = 128
    embedding: int = option(64, "Width of the second layer.", ge=1, le=16384, search=(32, 256))
    input_dropout: float = option(0.0, "Dropout of input features.", ge=0, lt=1, search=(0, 0.8))
    form: Literal["paper", "code"] = option(
        "paper", "Symmetric propagation and a last ReLU (paper), or row means and none (code)."
    )
    consistency: float = option(
        1e-3, "Weight of L_c, theta; 0 leaves it out.", ge=0, search=(1e-4, 10)
    )
    disparity: float = option(
        5e-3,
        "Weight of L_d / (n - 1)²: the authors' beta times (n - 1)²; 0 leaves it out.",
        ge=0,
        search=(1e-4, 1),
    )


def consistency(a: Tensor, b: Tensor) -> Tensor:
    """|P Pᵀ - Q Qᵀ|² / n², for the column-centred, row-normalised P and Q.

    With S = P + Q and D = P - Q, the difference is (S Dᵀ + D Sᵀ) / 2. That needs no n x n matrix,
    and subtracts no nearly equal sums when P is close to Q.
    """
    p, q = unit(a - a.mean(0)), unit(b - b.mean(0))
    s, d = p + q, p - q
    cross = s.T @ d
    return (((s.T @ s) * (d.T @ d)).sum() + (cross * cross.T).sum()) / (2 * len(a) ** 2)


def hsic(a: Tensor, b: Tensor) -> Tensor:
    """tr(R A Aᵀ R B Bᵀ) / (n - 1)², where R centres."""
    return ((a - a.mean(0)).T @ (b - b.mean(0)) / max(1, len(a) - 1)).square().sum()


def channel_matrices(graph: Graph, opt: Options) -> tuple[SparseMatrix, SparseMatrix]:
    normalize = (
        SparseMatrix.degree_normalized if opt.form == "paper" else SparseMatrix.row_normalized
    )
    return normalize(graph.looped), normalize(looped_feature_graph(graph, opt))


class Convolution(nn.Module):
    """A two-layer GCN that runs on each of several graphs, from one product X W."""

    def __init__(self, features: int, opt: Options) -> None:
        super().__init__()
        self.opt = opt
        self.first, self.second = Linear(features, opt.hidden), Linear(opt.hidden, opt.embedding)

    def forward(self, x: Features, *graphs: SparseMatrix) -> list[Tensor]:
        projected, results = self.first.product(x), []
        for matrix in graphs:
            hidden = self.first.biased(matrix @ projected).relu_()
            hidden = dropout(hidden, self.opt.dropout, self.training)
            z = self.second.biased(matrix @ self.second.product(hidden))
            results.append(z.relu() if self.opt.form == "paper" else z)
        return results


class AmGcn(Supervised[Options]):
    """`Output.components` holds the channels too."""

    attention_names = component_names = "topology", "feature", "common"

    @classmethod
    def refusal(cls, graph: Graph) -> str | None:
        return no_shared_features(graph)

    def build(self, opt: Options, shape: Shape) -> None:
        self.topology, self.feature, self.common = (Convolution(shape.features, opt) for _ in "tfc")
        self.attention = nn.Sequential(
            nn.Linear(opt.embedding, ATTENTION_WIDTH),
            nn.Tanh(),
            nn.Linear(ATTENTION_WIDTH, 1, bias=False),
        )
        self.classifier = nn.Linear(opt.embedding, shape.classes)

    def batch_reach(self) -> Reach:
        return Reach(2, bystanders=True)

    def whole_matrices(self, graph: Graph) -> tuple[SparseMatrix, SparseMatrix]:
        return graph.derived(channel_matrices, self.opt)

    def convolved(self, graph: Graph) -> list[Tensor]:
        """Z_T, Z_F, Z_CT and Z_CF."""
        given, similar = self.edge_matrices(graph)
        x = dropout(graph.features, self.opt.input_dropout, self.training)
        return [
            *self.topology(x, given),
            *self.feature(x, similar),
            *self.common(x, given, similar),
        ]

    def attend(self, z_t: Tensor, z_f: Tensor, z_ct: Tensor, z_cf: Tensor) -> Output:
        z = torch.stack([z_t, z_f, (z_ct + z_cf) / 2])
        weights = self.attention(z).softmax(0)
        mixed = (weights * z).sum(0)
        return Output(self.classifier(mixed), mixed, z.transpose(0, 1), attention=weights[..., 0].T)

    def forward(self, graph: Graph) -> Output:
        return self.attend(*self.convolved(graph))

    def scores(self, graph: Graph, nodes: Tensor) -> Tensor:
        output = self.attend(*(z.index_select(0, nodes) for z in self.convolved(graph)))
        assert output.attention is not None
        self.run_state.readings = dict(
            zip(self.attention_names, output.attention.mean(0).tolist(), strict=True)
        )
        return output.scores

    def input_weights(self) -> Tensor:
        return torch.stack([c.first.weight for c in (self.topology, self.feature, self.common)], 1)

    def loss(self, graph: Graph) -> Tensor:
        z_t, z_f, z_ct, z_cf = channels = [z[: graph.focus] for z in self.convolved(graph)]
        train = graph.train_nodes
        loss = self.task_loss(
            self.attend(*(z.index_select(0, train) for z in channels)).scores, graph
        )
        if self.opt.consistency:
            loss = loss + self.opt.consistency * consistency(z_ct, z_cf)
        if self.opt.disparity:
            loss = loss + self.opt.disparity * (hsic(z_t, z_ct) + hsic(z_f, z_cf)) / 2
        return loss
