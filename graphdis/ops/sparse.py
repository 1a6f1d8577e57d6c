"""Sparse matrices in compressed rows, for features and graphs, on any device."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import scipy.sparse
import torch
from torch import Tensor
from torch.nn import functional as F

from graphdis.ops.elementwise import pair_dots


@dataclass(frozen=True, eq=False)
class Pattern:
    """Where a matrix has entries. Matrices that differ only in values share one."""

    offsets: Tensor  # [rows + 1]
    columns: Tensor  # [entries]
    shape: tuple[int, int]
    _tiles: dict[int, "Pattern"] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def counts(self) -> Tensor:
        return self.offsets.diff()

    @cached_property
    def rows(self) -> Tensor:
        return torch.repeat_interleave(self.counts, output_size=len(self.columns))

    @cached_property
    def keys(self) -> Tensor:
        """Each entry's position in the flattened matrix."""
        return self.rows * self.shape[1] + self.columns

    def find(self, keys: Tensor) -> tuple[Tensor, Tensor]:
        """Where each key is or would go, and whether it is there. Rows must be sorted."""
        places = torch.searchsorted(self.keys, keys)
        return places, F.pad(self.keys, (0, 1), value=-1)[places] == keys

    @cached_property
    def transposed(self) -> tuple["Pattern", Tensor]:
        """The transposed pattern, and the order in which it takes the values."""
        order = self.columns.argsort(stable=True)
        height, width = self.shape
        return Pattern(offsets_of(self.columns, width), self.rows[order], (width, height)), order

    def tiled(self, copies: int) -> "Pattern":
        """Copies down the diagonal: one product then serves several heads, each with its values."""
        if copies not in self._tiles:
            (height, width), steps = self.shape, torch.arange(copies, device=self.offsets.device)
            offsets = F.pad(self.counts.repeat(copies).cumsum(0), (1, 0))
            columns = (self.columns + width * steps[:, None]).flatten()
            self._tiles[copies] = Pattern(offsets, columns, (copies * height, copies * width))
        return self._tiles[copies]

    def sums(self, by_row: Tensor, by_column: Tensor) -> Tensor:
        """by_row[u] + by_column[v] for each entry (u, v)."""
        return by_row.index_select(0, self.rows) + by_column.index_select(0, self.columns)

    def dots(self, by_row: Tensor, by_column: Tensor) -> Tensor:
        """by_row[u] · by_column[v] for each entry (u, v)."""
        if (len(by_row), len(by_column)) != self.shape or by_row.shape[1] != by_column.shape[1]:
            raise ValueError(f"{by_row.shape} and {by_column.shape} do not fit {self.shape}")
        return _Dots.apply(self, by_row, by_column)

    def times(self, values: Tensor, dense: Tensor) -> Tensor:
        # A weighted embedding bag is this very product, and torch's fastest form of it.
        return F.embedding_bag(
            self.columns,
            dense.detach().contiguous(),
            self.offsets,
            mode="sum",
            per_sample_weights=values.detach().to(dense.dtype),
            include_last_offset=True,
        )


def offsets_of(rows: Tensor, height: int) -> Tensor:
    """Where each row starts, once entries in these rows are sorted by row."""
    return F.pad(torch.bincount(rows, minlength=height).cumsum(0), (1, 0))


@dataclass(frozen=True, eq=False)
class SparseMatrix:
    """`matrix @ dense` passes gradients to `dense` and to `values`. Treat it as immutable."""

    pattern: Pattern
    values: Tensor

    @classmethod
    def from_entries(
        cls, rows: Tensor, columns: Tensor, values: Tensor, shape: tuple[int, int]
    ) -> Self:
        """Entries may come in any order. Of repeated ones, the largest stands."""
        keys, places = torch.unique(rows * shape[1] + columns, return_inverse=True)
        largest = values.new_zeros(len(keys))
        largest = largest.scatter_reduce(0, places, values, "amax", include_self=False)
        offsets = offsets_of(keys // shape[1], shape[0])
        return cls(Pattern(offsets, keys % shape[1], shape), largest)

    @classmethod
    def from_dense(cls, dense: Tensor) -> Self:
        rows, columns = dense.nonzero().T.contiguous()
        height, width = dense.shape
        return cls(
            Pattern(offsets_of(rows, height), columns, (height, width)), dense[rows, columns]
        )

    @property
    def shape(self) -> tuple[int, int]:
        return self.pattern.shape

    @property
    def rows(self) -> Tensor:
        return self.pattern.rows

    @property
    def columns(self) -> Tensor:
        return self.pattern.columns

    @property
    def counts(self) -> Tensor:
        """The number of entries in each row."""
        return self.pattern.counts

    @cached_property
    def diagonal(self) -> Tensor:
        on = (self.rows == self.columns).nonzero().flatten()
        return self.values.new_zeros(self.shape[0]).index_copy(0, self.rows[on], self.values[on])

    def with_values(self, values: Tensor) -> Self:
        return type(self)(self.pattern, values)

    def at(self, rows: Tensor, columns: Tensor) -> Tensor:
        """The values at these places, zero where there is no entry."""
        places, present = self.pattern.find(rows * self.shape[1] + columns)
        return F.pad(self.values, (0, 1))[places] * present

    def with_entries(self, rows: Tensor, columns: Tensor, values: Tensor) -> Self:
        """These entries, added or put in the place of present ones, without a sort of the rest."""
        new = self.from_entries(rows, columns, values, self.shape)
        places, present = self.pattern.find(new.pattern.keys)
        added = (~present).long()
        places = places + added.cumsum(0) - added
        fresh = places[~present]
        size = len(self.values) + len(fresh)
        old = torch.ones(size, dtype=torch.bool, device=rows.device).index_fill(0, fresh, False)

        def merged(mine: Tensor, theirs: Tensor) -> Tensor:
            return mine.new_zeros(size).masked_scatter(old, mine).index_copy(0, places, theirs)

        offsets = self.pattern.offsets + offsets_of(new.rows[~present], self.shape[0])
        pattern = Pattern(offsets, merged(self.columns, new.columns), self.shape)
        return type(self)(pattern, merged(self.values, new.values))

    def row_block(self, start: int, stop: int) -> Self:
        offsets = self.pattern.offsets[start : stop + 1]
        entries = slice(int(offsets[0]), int(offsets[-1]))
        shape = len(offsets) - 1, self.shape[1]
        pattern = Pattern(offsets - offsets[0], self.columns[entries], shape)
        return type(self)(pattern, self.values[entries])

    def take(self, rows: Tensor) -> Self:
        """These rows, in this order."""
        counts = self.counts[rows]
        offsets = F.pad(counts.cumsum(0), (1, 0))
        shifts = (self.pattern.offsets[rows] - offsets[:-1]).repeat_interleave(counts)
        entries = shifts + torch.arange(len(shifts), device=rows.device)
        pattern = Pattern(offsets, self.columns[entries], (len(rows), self.shape[1]))
        return type(self)(pattern, self.values[entries])

    def select(self, kept: Tensor) -> Self:
        """Only the entries that this mask keeps."""
        offsets = offsets_of(self.rows[kept], self.shape[0])
        return type(self)(Pattern(offsets, self.columns[kept], self.shape), self.values[kept])

    def row_sums(self) -> Tensor:
        return self.values.new_zeros(self.shape[0]).index_add(0, self.rows, self.values)

    def row_normalized(self) -> Self:
        """Each row divided by its sum, which must not be zero unless the row is empty."""
        return self.with_values(self.values / self.row_sums().index_select(0, self.rows))

    def row_softmax(self) -> Self:
        values = self.values.detach()
        tops = torch.segment_reduce(values, "max", offsets=self.pattern.offsets, unsafe=True)
        return self.with_values(
            (self.values - tops.index_select(0, self.rows)).exp()
        ).row_normalized()

    def degree_normalized(self) -> Self:
        """D^(-1/2) A D^(-1/2), with D the row sums."""
        scale = self.row_sums().clamp_min(1e-20).rsqrt()
        ends = scale.index_select(0, self.rows) * scale.index_select(0, self.columns)
        return self.with_values(self.values * ends)

    def with_self_loops(self) -> Self:
        loops = torch.arange(self.shape[0], device=self.values.device)
        return self.with_entries(loops, loops, self.values.new_ones(len(loops)))

    def transposed(self) -> Self:
        pattern, order = self.pattern.transposed
        return type(self)(pattern, self.values.index_select(0, order))

    def to(self, device: torch.device) -> Self:
        if self.values.device == device:
            return self
        pattern = Pattern(self.pattern.offsets.to(device), self.columns.to(device), self.shape)
        return type(self)(pattern, self.values.to(device))

    def to_dense(self) -> Tensor:
        return self.values.new_zeros(self.shape).index_put_((self.rows, self.columns), self.values)

    def to_scipy(self) -> Any:
        parts = self.values.detach(), self.columns, self.pattern.offsets
        return scipy.sparse.csr_matrix(tuple(p.cpu().numpy() for p in parts), self.shape, copy=True)

    def __matmul__(self, dense: Tensor) -> Tensor:
        if len(dense) != self.shape[1]:
            raise ValueError(f"Cannot multiply a {self.shape} matrix by {tuple(dense.shape)}")
        return _Product.apply(self.pattern, self.values, dense)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, pattern: Pattern, values: Tensor, dense: Tensor) -> Tensor:
        ctx.pattern = pattern
        ctx.save_for_backward(values, dense)
        return pattern.times(values, dense)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor | None, Tensor | None]:
        values, dense = ctx.saved_tensors
        by_values = by_dense = None
        if ctx.needs_input_grad[1]:
            by_values = ctx.pattern.dots(grad, dense)
        if ctx.needs_input_grad[2]:
            by_dense = SparseMatrix(ctx.pattern, values).transposed() @ grad
        return None, by_values, by_dense


class _Dots(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, pattern: Pattern, by_row: Tensor, by_column: Tensor) -> Tensor:
        ctx.pattern = pattern
        ctx.save_for_backward(by_row, by_column)
        return pair_dots(by_row, pattern.rows, by_column, pattern.columns)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor, Tensor]:
        matrix, (by_row, by_column) = SparseMatrix(ctx.pattern, grad), ctx.saved_tensors
        return None, matrix @ by_column, matrix.transposed() @ by_row


def symmetric(rows: Tensor, columns: Tensor, weights: Tensor, nodes: int) -> SparseMatrix:
    """The undirected graph of these edges. A repeated pair keeps its largest weight."""
    both = torch.cat([rows, columns]), torch.cat([columns, rows])
    return SparseMatrix.from_entries(*both, weights.repeat(2), (nodes, nodes))
