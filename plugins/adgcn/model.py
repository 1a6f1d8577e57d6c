"""The network (Alg. 1) and its training (Alg. 3)."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from graphdis.sdk import Assignment, Graph, Routing, Shape, unit

from ..disentangled.routed import Routed, take
from .adversary import Adversary
from .options import Options


class Adgcn(Routed[Options]):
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

    def assignment(self, graph: Graph) -> Assignment | None:
        return super().assignment(graph) if self.opt.micro else None

    def fit(self, graph: Graph) -> Iterator[float]:
        if self.adversary is None:
            yield from super().fit(graph)
            return
        opt, train = self.opt, graph.train.nonzero().flatten()
        own = [p for name, p in self.named_parameters() if not name.startswith("adversary.")]
        judging = list(self.adversary.parameters())
        optimizers = self.optimizer(own), torch.optim.Adam(judging, opt.adversary_lr, fused=True)
        while True:
            self.zero_grad()
            shown = torch.randint(graph.nodes, (opt.adversary_nodes,), device=train.device)
            x = self.project(graph)
            h, embeddings = self.encode(x, graph, torch.cat([train, shown]))
            loss = self.task_loss(self.classify(embeddings[: len(train)]), graph)
            # h is the E-step's result, so the adversary's terms reach W through c alone.
            real, fake = unit(h[len(train) :].detach()), unit(take(x, shown).relu())
            for_model, for_discriminator = self.adversary.losses(real, fake)
            for_discriminator.backward(inputs=judging, retain_graph=True)
            (loss + for_model).backward(inputs=own)
            for optimizer in optimizers:
                optimizer.step()
            yield loss.item()
