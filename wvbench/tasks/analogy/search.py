"""Exact analogy search over a whole vocabulary, in memory that does not grow with it.

Questions reuse few words, so one table of word x candidate similarities, built a block of candidates at
a time, serves every question and method. Each method's score joins a term of the pair (a, b) with a term
of c, and rises with both. Their maxima over a group of candidates therefore bound every score in that
group, and only the few groups whose bound beats a question's best score so far are looked into.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wvbench.core.nearest import Rows
from wvbench.core.progress import progress
from wvbench.core.stats import Array
from wvbench.core.threads import map_in_threads, thread_count
from wvbench.core.vectors import Matrix, unit_rows
from wvbench.tasks.analogy.methods import Method, methods
from wvbench.tasks.analogy.wide import WideLeaders, is_wide

__all__ = ["Search", "methods"]

GROUP = 32
_FIRST_LOOKS = 6
_SPLITS = (4, 4, 2, 2)  # how a block is cut along its leading directions, before the last one orders it
_TABLE = 2**22  # numbers in one block's table
_FEWEST_BLOCKS = 32  # so that the table stays small beside a small model
_CACHE = 2**17  # numbers in a temporary that should stay in a core's cache


@dataclass
class _Block:
    table: Array
    """Words x GROUP x groups. NaN marks what cannot be an answer: `fmax` and comparisons pass it by."""
    rows: Array
    """GROUP x groups: each candidate's row, rising within a group."""
    _gathered: int = 0

    def peaks(self, pairs: tuple[Array, Array], chosen: Sequence[Method]) -> tuple[Array, Array]:
        """Over each group, each word's highest similarity, and each method's highest term of each pair."""
        groups = self.table.shape[2]
        lines, members = self.table.reshape(-1, groups), np.arange(GROUP)[:, None]
        of_pairs = np.empty((len(chosen), len(pairs[0]), groups), np.float32)
        step = max(1, _CACHE // self.table[0].size)
        for first in range(0, len(pairs[0]), step):
            part = slice(first, first + step)
            # GROUP x pairs x groups, since NumPy reduces the first axis several times faster than the second.
            a, b = (lines.take(words[part] * GROUP + members, axis=0) for words in pairs)
            for method, peaks in zip(chosen, of_pairs, strict=True):
                np.fmax.reduce(method.of_pair(a, b), out=peaks[part])
        return np.fmax.reduce(self.table, axis=1), of_pairs

    def members(self, words: Array, groups: Array) -> Array:
        """Each word's similarities to the members of its group."""
        self._gathered += words.size * GROUP
        if self._gathered < self.table.size // 8:
            return np.asarray(self.table[words, :, groups])
        return np.asarray(self._by_group.take(words * self.table.shape[2] + groups, axis=0))

    @cached_property
    def _by_group(self) -> Array:
        """A copy in which a group's members lie side by side. It pays only if many groups are looked into."""
        return self.table.transpose(0, 2, 1).reshape(-1, GROUP)


class Search:
    """Some query words against candidate rows."""

    def __init__(
        self, matrix: Matrix, allowed: Array, queries: Matrix, excluded: Sequence[Sequence[int]]
    ) -> None:
        """`allowed` marks the candidates, and `excluded` the rows that cannot answer each query word."""
        self._matrix, self._allowed, self._excluded = matrix[: len(allowed)], allowed, excluded
        unit = unit_rows(queries)
        self._queries = np.c_[unit, np.ones(len(queries), np.float32)]
        self._directions = _leading_directions(unit, len(_SPLITS) + 1)
        self._barred = Rows.of(excluded)
        cells = int(np.prod(_SPLITS))
        groups = min(512, _TABLE // GROUP // len(queries), len(allowed) // GROUP // _FEWEST_BLOCKS)
        self._groups = max(1, groups // cells) * cells
        self._starts = range(0, len(allowed), self._groups * GROUP)
        self._probe = np.random.default_rng(0).standard_normal(matrix.shape[1], dtype=np.float32)
        self._hashes = np.empty(len(allowed), np.float32)

    def best(self, questions: Array, chosen: Sequence[Method]) -> Array:
        """Each method's row for each (a, b, c) of query numbers, or -1. A tie goes to the lowest row."""
        a, b, _ = questions.T
        keys, pair = np.unique(a * len(self._queries) + b, return_inverse=True)
        pairs = np.divmod(keys, len(self._queries))
        floors = np.full((len(chosen), len(questions)), -np.inf, np.float32)

        def scan_table(starts: range) -> list[tuple[Array, Array]]:
            leaders = [_Leaders(method, questions, pair) for method in chosen]
            for block in self._blocks(starts):
                word_peaks, pair_peaks = block.peaks(pairs, chosen)
                for leader, floor, peaks in zip(leaders, floors, pair_peaks, strict=True):
                    leader.update(block, word_peaks, peaks)
                    _share(leader.scores, floor)
                advance()
            return [(leader.scores, leader.rows) for leader in leaders]

        def scan_wide(starts: range) -> list[tuple[Array, Array]]:
            leaders = WideLeaders(chosen, self._queries, questions)
            for start in starts:
                unit, usable = self._unit_block(start)
                candidates = np.c_[unit, np.where(usable, 1, np.nan).astype(np.float32)]
                leaders.update(candidates, start, self._barred_from(start))
                _share(leaders.scores, floors)
                advance()
            return list(zip(leaders.scores, leaders.rows, strict=True))

        scan = scan_wide if is_wide(len(self._queries), len(questions)) else scan_table
        threads = min(thread_count(), len(self._starts))
        with progress("Answering analogies", len(self._starts)) as advance:
            shares = map_in_threads(scan, [self._starts[first::threads] for first in range(threads)])
        scores, rows = (np.array([[best[part] for best in share] for share in shares]) for part in (0, 1))
        winners = np.where(scores == scores.max(axis=0), rows, len(self._allowed)).min(axis=0)
        return self._lowest_duplicates(winners, questions)

    def _unit_block(self, start: int) -> tuple[Matrix, Array]:
        """A block's unit vectors, and which of them are candidates."""
        part = slice(start, start + self._starts.step)
        unit = unit_rows(self._matrix[part])
        hashes = self._hashes[part] = np.einsum("ij,j->i", unit, self._probe)
        usable = self._allowed[part].copy()
        usable[hashes == 0] &= unit[hashes == 0].any(axis=1)
        return unit, usable

    def _barred_from(self, start: int) -> Rows:
        """The excluded rows of a block, counted from its start, with the query words that exclude them."""
        inside = (self._barred.row >= start) & (self._barred.row < start + self._starts.step)
        return Rows(self._barred.owner[inside], self._barred.row[inside] - start)

    def _blocks(self, starts: range) -> Iterator[_Block]:
        """Each block overwrites the one before it."""
        size, dim = self._starts.step, self._matrix.shape[1]
        table = np.empty((len(self._queries), size), np.float32)
        candidates = np.empty((size, dim + 1), np.float32)
        for start in starts:
            unit, usable = self._unit_block(start)
            order = self._grouped(unit)
            column = np.empty(size, np.intp)
            column[order.ravel()] = np.arange(size)
            candidates[column[: len(unit)], :-1] = unit
            candidates[:, -1] = np.nan
            candidates[column[np.flatnonzero(usable)], -1] = 1
            candidates[column[len(unit) :], :-1] = 0
            np.matmul(self._queries, candidates.T, out=table)
            words, barred = self._barred_from(start)
            table[words, column[barred]] = np.nan
            yield _Block(table.reshape(-1, *order.shape), order + start)

    def _grouped(self, unit: Matrix) -> Array:
        """A block's positions as GROUP x groups. Alike candidates share a group, for tighter bounds."""
        places = np.full((len(self._directions), self._starts.step), np.inf, np.float32)
        places[:, : len(unit)] = self._directions @ unit.T
        order = np.arange(self._starts.step)[None]
        for along, parts in zip(places, [*_SPLITS, 1], strict=True):
            order = np.take_along_axis(order, along[order].argsort(axis=1), 1).reshape(len(order) * parts, -1)
        return np.sort(order.reshape(-1, GROUP), axis=1).T

    def _lowest_duplicates(self, winners: Array, questions: Array) -> Array:
        """BLAS may round equal rows differently, so move each winner to its lowest allowed duplicate."""
        hashes = self._hashes
        suspects = np.flatnonzero(np.isin(hashes, hashes[winners[winners >= 0]]) & self._allowed)
        if not len(suspects):
            return winners
        suspects = suspects[np.argsort(hashes[suspects], kind="stable")]
        first = np.searchsorted(hashes[suspects], hashes[winners]).clip(max=len(suspects) - 1)
        for method, question in np.argwhere((winners >= 0) & (suspects[first] != winners)):
            winner = winners[method, question]
            for row in suspects[first[method, question] :]:
                if row == winner:
                    break
                barred = any(row in self._excluded[word] for word in questions[question])
                if not barred and np.array_equal(*unit_rows(self._matrix[[row, winner]])):
                    winners[method, question] = row
                    break
        return winners


def _share(scores: Array, floor: Array) -> None:
    """Raise the floor that all threads share to just under one thread's best scores, and those to the floor.

    A score that was raised is no longer that of its row, but it loses to the thread that set the floor.
    """
    np.maximum(floor, np.nextafter(scores, -np.inf), out=floor)
    np.maximum(scores, floor, out=scores)


def _leading_directions(unit: Matrix, count: int) -> Matrix:
    """Roughly the directions along which similarities to these words vary most."""
    basis = np.random.default_rng(0).standard_normal((unit.shape[1], count), dtype=np.float32)
    for _ in range(8):
        basis = np.linalg.qr(unit.T @ (unit @ basis))[0]
    return np.resize(basis.T, (count, unit.shape[1]))


class _Leaders:
    """One method's best candidate so far for each question."""

    def __init__(self, method: Method, questions: Array, pair: Array) -> None:
        self._method, self._words, self._pair = method, np.ascontiguousarray(questions.T), pair
        self.scores = np.full(len(questions), -np.inf, np.float32)
        self.rows = np.full(len(questions), -1)

    def update(self, block: _Block, word_peaks: Array, pair_peaks: Array) -> None:
        """Blocks must come in the order of their rows, since a later one has to do better than tie."""
        groups = word_peaks.shape[1]
        if (self.rows < 0).all():
            self._start_near_c(block, word_peaks)
        step, waiting = max(1, 2 * _CACHE // groups), []
        for first in range(0, len(self.scores), step):
            part = slice(first, first + step)
            bounds = pair_peaks.take(self._pair[part], axis=0)
            self._method.join(bounds, word_peaks.take(self._words[2, part], axis=0), out=bounds)
            alive = np.flatnonzero(bounds > self.scores[part, None])
            if len(alive) > 16 * len(bounds):
                # Each question's most promising group raises its best score, which rules most others out.
                promising = np.fmax(bounds, -np.inf).argmax(axis=1)
                self._look_into(block, np.arange(len(bounds)) + first, promising)
                alive = alive[bounds.take(alive) >= self.scores[alive // groups + first]]
            waiting.append(alive + first * groups)
            if first + step >= len(self.scores) or sum(map(len, waiting)) > _CACHE:
                self._look_into(block, *np.divmod(np.concatenate(waiting), groups))
                waiting.clear()

    def _start_near_c(self, block: _Block, word_peaks: Array) -> None:
        """Most answers are near c, so its best groups give each question a high score to beat."""
        near = np.argsort(-word_peaks, axis=1)[:, :_FIRST_LOOKS]
        for group in near[self._words[2]].T:
            self._look_into(block, np.arange(len(self.scores)), group)
        self.scores = np.nextafter(self.scores, -np.inf)  # so that a tie in a lower row is still found

    def _look_into(self, block: _Block, question: Array, group: Array) -> None:
        """Score each question on all the members of its group."""
        words, best, step = self._words.take(question, axis=1), self.scores[question], _CACHE // GROUP
        found = []
        for first in range(0, len(question), step):
            part = slice(first, first + step)
            scores = self._method.score(*block.members(words[:, part], group[part]))
            reaching = np.flatnonzero(scores >= best[part, None])
            hopeful = np.flatnonzero(np.bincount(reaching // GROUP))  # quicker than `any` on short rows
            found.append((hopeful + first, scores.take(hopeful, axis=0)))
        if found:
            hopeful, scores = map(np.concatenate, zip(*found, strict=True))
            self._offer(block, question[hopeful], group[hopeful], scores)

    def _offer(self, block: _Block, question: Array, group: Array, scores: Array) -> None:
        member = np.fmax(scores, -np.inf, out=scores).argmax(axis=1)
        scores, rows = scores[np.arange(len(member)), member], block.rows[member, group]
        best = self.scores[question]
        better = (scores > best) | ((scores == best) & (rows < self.rows[question]))
        question, scores, rows = question[better], scores[better], rows[better]
        order = np.lexsort((rows, -scores, question))
        leading = order[np.diff(question[order], prepend=-1) != 0]
        self.scores[question[leading]], self.rows[question[leading]] = scores[leading], rows[leading]
