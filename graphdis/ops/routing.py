"""What the plain definition of the aggregation and its kernels agree on."""

from typing import NamedTuple

ZERO_NORM = 1e-8  # a component no longer than this counts as zero
ZERO_TOTAL = 1e-20  # keeps q defined where every neighbour has weight 0


class Routing(NamedTuple):
    """How a layer runs its rounds. The defaults are the ADGCN paper's form."""

    iterations: int
    input_residual: bool = False  # add the layer's input in each round, not the last round's h
    uniform_start: bool = False  # give every neighbour the score 0 in the first round
    slots: int = 0  # pad q's softmax to this many neighbours, with the score 0
    normalize_last: bool = True
