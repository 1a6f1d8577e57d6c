"""The ways to train for one epoch: by a model's own `fit`, on the whole graph, or in batches."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from graphdis.data.graph import UNKNOWN, Graph, Sample, Split
from graphdis.ops.sparse import SparseMatrix
from graphdis.ops.subgraph import around
from graphdis.sdk import Model, Supervised
from graphdis.training import team

EPOCH_BATCHES = 50  # an epoch ends after so many, so that validation comes often on any graph
EXACT_NODES, VALIDATED_NODES = 100_000, 10_000  # a larger graph is validated on a sample
BYSTANDERS = 1024  # at least, as a loss on unlabelled nodes needs many of them
WARM_EPOCHS = 3  # before a step is captured


class OwnFit:
    """For a model that writes its own `fit`. What that holds cannot be saved halfway."""

    optimizers: list[torch.optim.Optimizer] | None = None

    def __init__(self, model: Model[Any], graph: Graph, val_nodes: Tensor) -> None:
        self.model, self.graph, self.val_nodes = model, graph, val_nodes
        self._steps = model.fit(graph)

    def train(self) -> float | None:
        loss = next(self._steps, None)
        return None if loss is None else float(loss)

    def validate(self) -> Tensor:
        return self.model.scores(self.graph, self.val_nodes)


class Whole(OwnFit):
    model: Supervised[Any]
    optimizers: list[torch.optim.Optimizer]

    def __init__(self, model: Supervised[Any], graph: Graph, val_nodes: Tensor) -> None:
        super().__init__(model, graph, val_nodes)
        self.optimizers = model.make_optimizers()

    def train(self) -> float:
        return self.model.train_step(self.graph, self.optimizers).item()


class Captured(Whole):
    """Replays the step as a CUDA graph, since on a small graph launches take most of the time."""

    _replay: tuple[tuple[SparseMatrix, ...], Any, Tensor] | None = None
    _warmed = 0

    def train(self) -> float:
        matrices = self.model.edge_matrices(self.graph)
        if self._replay and self._replay[0] != matrices:  # the model has refined its graph
            self._replay, self._warmed = None, 0
        if self._warmed < WARM_EPOCHS:
            self._warmed += 1
            (side := torch.cuda.Stream()).wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side):
                return super().train()  # whose result waits for the stream
        if self._replay is None:
            for group in (g for optimizer in self.optimizers for g in optimizer.param_groups):
                group["capturable"] = True
            self.model.zero_grad()
            with torch.cuda.graph(recorded := torch.cuda.CUDAGraph()):
                self._replay = (
                    matrices,
                    recorded,
                    self.model.train_step(self.graph, self.optimizers),
                )
        self._replay[1].replay()
        return self._replay[2].item()


class Batched(Whole):
    """Each step reads some training nodes and a sample of their neighbourhoods.

    The processes of a team draw the same batches, and each takes its part of them.
    """

    def __init__(
        self,
        model: Supervised[Any],
        graph: Graph,
        val_nodes: Tensor,
        size: int,
        fanout: int,
        seed: int,
    ) -> None:
        self._size, self._fanout, self._seed = size, fanout, seed
        self._places = torch.full_like(graph.train, -1, dtype=torch.int64)
        if graph.nodes > EXACT_NODES:
            self._reseed(0)
            val_nodes = val_nodes[torch.randperm(len(val_nodes))[:VALIDATED_NODES]]
        super().__init__(model, graph, val_nodes)

    def _reseed(self, *purpose: int) -> None:
        torch.manual_seed(int(np.random.SeedSequence([self._seed, *purpose]).generate_state(1)[0]))

    def _batch(self, nodes: Tensor, bystanders: int = 0) -> Graph:
        graph, reach = self.graph, self.model.batch_reach()
        others = torch.randint(graph.nodes, (bystanders,), device=nodes.device).unique()
        seeds = torch.cat([nodes, others[~torch.isin(others, nodes)]])
        matrices, fanout = self.model.edge_matrices(graph), reach.fanout or self._fanout
        members, local = around(matrices, seeds, reach.hops, fanout, reach.rescale, self._places)
        train = torch.arange(len(members), device=members.device) < len(nodes)
        y, nobody = graph.y[members], torch.zeros_like(train)
        y[len(nodes) :] = UNKNOWN
        sample = Sample(graph, members, len(seeds), local)
        return replace(
            graph,
            features=sample.local(graph.features),
            y=y,
            split=Split(train, nobody, nobody),
            sample=sample,
        )

    def _parts(self) -> Iterator[tuple[Tensor, float]]:
        """This process's nodes of each batch, and their share of it."""
        train, epoch = self.graph.train_nodes, self.model.run_state.epoch
        self._reseed(1, epoch)
        chosen = train[torch.randperm(len(train))[: self._size * EPOCH_BATCHES]]
        self._reseed(2, epoch, team.rank())
        for batch in chosen.tensor_split(-(-len(chosen) // self._size)):
            own = batch.tensor_split(team.size())[team.rank()]
            yield own if len(own) else batch[:1], len(own) / len(batch)

    def train(self) -> float:
        model, reach, losses = self.model, self.model.batch_reach(), []
        for nodes, share in self._parts():
            model.zero_grad()
            bystanders = max(self._size, BYSTANDERS) // team.size() if reach.bystanders else 0
            losses.append(share * model.compute_gradients(self._batch(nodes, bystanders)).detach())
            team.mix_gradients(model.parameters(), share)
            for optimizer in self.optimizers:
                optimizer.step()
        return team.total(torch.stack(losses).mean()).item()

    def validate(self) -> Tensor:
        self._reseed(3)  # the same draw in each epoch, and in each process
        if self.graph.nodes <= EXACT_NODES:
            return team.leaders(super().validate().cpu()).to(self.val_nodes.device)
        scores = [
            self.model.scores(self._batch(part), torch.arange(len(part), device=part.device))
            for part in self.val_nodes.split(self._size)
        ]
        return team.leaders(torch.cat(scores).cpu()).to(self.val_nodes.device)
