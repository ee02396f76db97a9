"""Deals units into folds, keeping groups whole and classes as even as the groups allow."""

from __future__ import annotations

import numpy as np

from ..errors import InputError

_SEARCHED_GROUPS = 400  # the largest groups are placed one by one; the rest are small enough to deal in turn
_MAX_SWAPS = 200


def assign_folds(
    classes: np.ndarray, folds: int, rng: np.random.Generator, groups: np.ndarray | None = None
) -> np.ndarray:
    """Each unit's fold, from 0. `classes` and `groups` hold one code for each unit. No fold is empty."""
    return _assign(classes, groups, np.full(folds, 1 / folds), rng)


def hold_out(
    classes: np.ndarray, test_share: float, rng: np.random.Generator, groups: np.ndarray | None = None
) -> np.ndarray:
    """Which units are for testing: about this share of each class."""
    return _assign(classes, groups, np.array([test_share, 1 - test_share]), rng) == 0


def _assign(classes: np.ndarray, groups: np.ndarray | None, shares: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    kind = np.unique(classes, return_inverse=True)[1]
    group = np.arange(len(kind)) if groups is None else np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(group)
    if len(sizes) < len(shares):
        raise InputError(
            f"{len(shares)} folds need at least as many {'units' if groups is None else 'groups'}, "
            f"but there are only {len(sizes)}. Use fewer folds."
        )
    if len(sizes) == len(kind):
        return _deal(kind, np.ones(len(kind)), shares, rng)

    mass = 1 / np.bincount(kind)[kind]  # every class weighs the same, however rare
    group_mass = np.bincount(group, mass)
    shuffled = rng.permutation(len(sizes))
    ranked = shuffled[np.argsort(-group_mass[shuffled], kind="stable")]
    large, small = np.split(ranked, [max(_SEARCHED_GROUPS, len(shares))])
    fold = np.zeros(len(sizes), np.intp)
    if len(small) >= len(shares):
        some_kind = np.zeros(len(sizes), np.intp)
        some_kind[group] = kind
        fold[small] = _deal(some_kind[small], group_mass[small], shares, rng)

    # One row for each large group, then one for what each fold was dealt.
    row = len(large) + fold
    row[large] = np.arange(len(large))
    contents = np.zeros((len(large) + len(shares), kind.max() + 2))
    np.add.at(contents, (row[group], kind), mass)
    contents[:, -1] = np.bincount(row[group], minlength=len(contents)) / len(kind)
    fold[large] = _balance(contents[: len(large)], contents[len(large) :], shares, rng)
    return fold[group]


def _deal(kind: np.ndarray, size: np.ndarray, shares: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Shuffles, sorts by class and size, and deals in turn."""
    count = len(kind)
    order = np.lexsort((rng.random(count), size, kind))
    if np.ptp(shares) == 0:
        turns = rng.permutation(len(shares))[np.arange(count) % len(shares)]
    else:
        first = min(max(round(count * shares[0]), 1), count - 1)
        turns = 1 - np.diff((np.arange(count + 1) * first + rng.integers(count)) // count)
    fold = np.empty(count, np.intp)
    fold[order] = turns
    return fold


def _balance(contents: np.ndarray, loads: np.ndarray, shares: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Folds for groups that bring Σ load² / share, a chi-squared distance from even folds, to a local minimum."""
    count, folds = len(contents), len(shares)
    squares = (contents**2).sum(axis=1)
    fold = np.empty(count, np.intp)
    for turn, i in enumerate(rng.permutation(count)):
        fold[i] = turn if turn < folds else _settled((2 * loads @ contents[i] + squares[i]) / shares).argmin()
        loads[fold[i]] += contents[i]
    apart = squares[:, None] + squares - 2 * contents @ contents.T
    for _ in range(_MAX_SWAPS):
        pull = 2 * contents @ (loads / shares[:, None]).T
        pull -= pull[np.arange(count), fold][:, None]
        own = 1 / shares[fold]
        moves = pull + squares[:, None] * (own[:, None] + 1 / shares)
        moves[np.bincount(fold)[fold] == 1] = 0  # would empty its fold
        swaps = pull[:, fold] + pull[:, fold].T + apart * (own[:, None] + own)
        moves, swaps = _settled(moves), _settled(swaps)
        if min(moves.min(), swaps.min()) >= 0:
            break
        if moves.min() <= swaps.min():
            changes = [divmod(int(moves.argmin()), folds)]
        else:
            first, second = divmod(int(swaps.argmin()), count)
            changes = [(first, int(fold[second])), (second, int(fold[first]))]
        for moved, target in changes:
            loads[fold[moved]] -= contents[moved]
            loads[target] += contents[moved]
            fold[moved] = target
    return fold


def _settled(costs: np.ndarray) -> np.ndarray:
    """Without the rounding noise of matrix products, which would break ties differently from run to run."""
    return costs.round(10)
