"""The sampled neighbourhood of a batch of nodes. It stays on the matrices' device."""

from collections.abc import Sequence

import torch
from torch import Tensor

from graphdis.ops.sparse import SparseMatrix


def draw_rows(
    matrix: SparseMatrix, rows: Tensor, fanout: int, rescale: bool
) -> tuple[Tensor, Tensor, Tensor]:
    """At most `fanout` entries of each row: one from each of that many equal runs, so that a hub
    costs no more than any node. Rescaled, an entry stands for its run, so sums are unbiased."""
    counts = matrix.counts[rows]
    kept = counts.clamp_max(fanout)
    owner = torch.repeat_interleave(kept)
    run = torch.arange(len(owner), device=rows.device) - (kept.cumsum(0) - kept)[owner]
    start, stop = ((run + end) * counts[owner] // kept[owner] for end in (0, 1))
    luck = torch.randint(2**31, run.shape, device=rows.device)
    entries = matrix.pattern.offsets[rows][owner] + start + luck % (stop - start)
    values = matrix.values[entries]
    return rows[owner], matrix.columns[entries], values * (stop - start) if rescale else values


def around(
    matrices: Sequence[SparseMatrix],
    seeds: Tensor,
    hops: int,
    fanout: int,
    rescale: bool,
    places: Tensor,
) -> tuple[Tensor, tuple[SparseMatrix, ...]]:
    """The nodes within `hops` draws of the distinct `seeds`, which come first, and each matrix
    among them. A diagonal is kept whole. `places` is scratch: a -1 for every node."""
    members, frontier = [seeds], seeds
    places[seeds] = torch.arange(count := len(seeds), device=seeds.device)
    drawn: list[list[tuple[Tensor, ...]]] = [[] for _ in matrices]
    for _ in range(hops if matrices else 0):
        for matrix, own in zip(matrices, drawn, strict=True):
            rows, columns, values = draw_rows(matrix, frontier, fanout, rescale)
            own.append(tuple(part[rows != columns] for part in (rows, columns, values)))
        reached = torch.cat([own[-1][1] for own in drawn])
        members.append(frontier := reached[places[reached] < 0].unique())
        places[frontier] = torch.arange(count, count := count + len(frontier), device=seeds.device)
    nodes, local = torch.cat(members), []
    for matrix, own in zip(matrices, drawn, strict=True):
        looped = nodes[matrix.diagonal[nodes] != 0]
        rows, columns, values = map(
            torch.cat, zip(*own, (looped, looped, matrix.diagonal[looped]), strict=True)
        )
        local.append(
            SparseMatrix.from_entries(places[rows], places[columns], values, (count, count))
        )
    places[nodes] = -1
    return nodes, tuple(local)
