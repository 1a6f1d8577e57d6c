"""The network (Alg. 1) and its training (Alg. 3)."""

from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from graphdis.sdk import Assignment, Graph, Reach, Routing, Shape, SparseMatrix, unit

from ..disentangled.routed import Neighbourhoods, Routed, take
from .adversary import Adversary
from .options import Options


class Adgcn(Routed[Options]):
    capturable = True
    large_defaults: ClassVar[dict[str, Any]] = {
        "model.layers": 2,
        "model.iterations": 2,
        "model.neighbours": 10,
        "model.input_dropout": 0.1,
        "model.projection_dropout": 0,
        "model.output_dropout": 0.1,
        "model.weight_decay": 1e-5,
    }

    def build(self, opt: Options, shape: Shape) -> None:
        super().build(opt, shape)
        self.mix = nn.Parameter(torch.tensor([opt.alpha, opt.beta]).logit(1e-6))
        has_terms = opt.adversarial_loss or opt.component_loss
        self.adversary = Adversary(opt) if opt.macro and has_terms else None
        self.routing = Routing(
            opt.iterations,
            input_residual=opt.residual == "input",
            uniform_start=opt.uniform_start,
            slots=opt.neighbours if opt.empty_slots else 0,
            normalize_last=opt.normalize_last,
        )

    def spared_decay(self) -> list[nn.Parameter]:
        return [*super().spared_decay(), self.mix]

    def rule(self) -> tuple[Tensor, Tensor, Routing]:
        alpha, beta = self.mix.sigmoid()
        return alpha, 1 - alpha if self.opt.tied else beta, self.routing

    def route(self, x: Tensor, graph: Graph, layers: int, nodes: Tensor | None) -> Tensor:
        if self.opt.micro:
            return super().route(x, graph, layers, nodes)
        for layer in range(layers):
            c = unit((self.drop(x) if layer else x).relu())
            x = (self.neighbourhoods(graph).propagation @ c.flatten(1)).view_as(c)
        return unit(take(x, nodes)) if self.opt.normalize_last else take(x, nodes)

    def link_assignment(self, graph: Graph) -> Assignment | None:
        return super().link_assignment(graph) if self.opt.micro else None

    def batch_reach(self) -> Reach:
        opt = self.opt
        return Reach(opt.layers, opt.neighbours or 10**9, rescale=False)

    def whole_neighbourhoods(self, graph: Graph) -> Neighbourhoods:
        return super().neighbourhoods(graph)

    def whole_matrices(self, graph: Graph) -> tuple[SparseMatrix]:
        return (self.whole_neighbourhoods(graph).adjacency,)

    def neighbourhoods(self, graph: Graph) -> Neighbourhoods:
        if graph.sample:
            return Neighbourhoods(self.edge_matrices(graph)[0], 0)
        return self.whole_neighbourhoods(graph)

    def own_parameters(self) -> list[nn.Parameter]:
        return [p for name, p in self.named_parameters() if not name.startswith("adversary.")]

    def make_optimizers(self) -> list[torch.optim.Optimizer]:
        optimizers = [self.optimizer(self.own_parameters())]
        if self.adversary is not None:
            judging = self.adversary.parameters()
            optimizers.append(torch.optim.Adam(judging, self.opt.adversary_lr, fused=True))
        return optimizers

    def compute_gradients(self, graph: Graph) -> Tensor:
        if self.adversary is None:
            return super().compute_gradients(graph)
        train = graph.train_nodes
        shown = torch.randint(graph.focus, (self.opt.adversary_nodes,), device=train.device)
        x = self.project(graph)
        h, embeddings = self.encode(x, graph, torch.cat([train, shown]))
        loss = self.task_loss(self.classify(embeddings[: len(train)]), graph)
        # h is the E-step's result, so the adversary's terms reach W through c alone.
        real, fake = unit(h[len(train) :].detach()), unit(take(x, shown).relu())
        for_model, for_discriminator = self.adversary.losses(real, fake)
        for_discriminator.backward(inputs=list(self.adversary.parameters()), retain_graph=True)
        (loss + for_model).backward(inputs=self.own_parameters())
        return loss
