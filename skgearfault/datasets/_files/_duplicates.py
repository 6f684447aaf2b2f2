"""Finding a recording that repeats another, even rescaled, rounded or cut differently."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from skgearfault.signal import standardize
from skgearfault.signal._statistics import mean_product

N_PROBES = 8  # rounding can flip a step, so several places are tried
WORD = 64
PREDICTION_ORDER = 32
MOST_TRIALS = 64  # for each signal: a pure tone repeats its words endlessly


def find_duplicate(signals: Sequence[np.ndarray]) -> tuple[int, int] | None:
    """Two signals that share a stretch, in time proportional to their total length.

    A signal's fingerprint is whether each step rises. Words of it, taken at a few places, are
    looked up at every place of every signal; a hit counts if the samples then agree.
    """
    rises = [np.diff(signal) > 0 for signal in signals]
    probes = defaultdict(list)
    for owner, bits in enumerate(rises):
        for start in np.linspace(0, len(bits) - WORD, N_PROBES * (len(bits) >= WORD), dtype=int):
            word = int(np.packbits(bits[start : start + WORD]).view(np.uint64)[0])
            probes[word].append((owner, start))
    sieve = np.zeros(2**24, bool)  # a cheap first test, which nearly every word fails
    sieve[_hash(np.array(list(probes), np.uint64))] = True
    for other, bits in enumerate(rises):
        hits = []
        for shift in range(8 * (len(bits) >= WORD + 8)):
            packed = np.packbits(bits[shift:])
            words = np.ndarray(len(packed) - 7, np.uint64, packed, strides=(1,))
            for place in np.flatnonzero(sieve[_hash(words)])[: MOST_TRIALS + len(words) // 32]:
                if found := probes.get(int(words[place])):
                    hits.append((8 * int(place) + shift, found))
        hits.sort(key=lambda hit: len(hit[1]))  # the rarest words tell most
        trials = dict.fromkeys(
            (owner, place - start)
            for place, found in hits[:MOST_TRIALS]
            for owner, start in found[:N_PROBES]
            if owner != other
        )
        for owner, lag in list(trials)[:MOST_TRIALS]:
            if _agree(signals[owner], signals[other], lag):
                return min(owner, other), max(owner, other)
    return None


def _hash(words: np.ndarray) -> np.ndarray:
    return (words * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(40)).view(np.int64)


def _agree(first: np.ndarray, second: np.ndarray, lag: int) -> bool:
    """Whether ``first[i]`` follows ``second[i + lag]`` wherever both exist."""
    first, second = first[max(0, -lag) :], second[max(0, lag) :]
    n = min(len(first), len(second), 2**14)
    if n < 2 * WORD:
        return False
    pair = np.array([first[:n], second[:n]], float)
    if mean_product(*standardize(np.diff(pair, 3))) <= 0.9995:
        return False
    # Two honest recordings of a high tone pass that too, but they do not share their noise.
    return bool(mean_product(*standardize(_unpredictable(standardize(pair)))) > 0.5)


def _unpredictable(pair: np.ndarray) -> np.ndarray:
    """What linear prediction, fitted to both signals, leaves of each: no steady tone."""
    runs = sliding_window_view(pair, PREDICTION_ORDER + 1, axis=1)
    past, present = runs[..., :-1], runs[..., -1]
    weights = np.linalg.lstsq(past.reshape(-1, PREDICTION_ORDER), present.ravel())[0]
    return present - past @ weights
