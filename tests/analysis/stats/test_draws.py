"""The cache of draws stays within its limits, and never changes a result."""

import numpy as np

from analysis.stats.basics.samples import Samples
from analysis.stats.two_groups import draws, resampling


def drawn_for(cache, keys, size):
    """The keys for which the cache had to draw."""
    drawn = []
    for key in keys:

        def draw(key=key):
            drawn.append(key)
            return [np.zeros(size, np.uint8)]

        cache.get(key, size, draw)
        assert cache.bytes <= cache.most_bytes
    return "".join(drawn)


def test_the_draws_that_were_used_longest_ago_go_first():
    assert drawn_for(draws.KeptDraws(most_bytes=100, most_entries=9), "abacab", size=40) == "abcb"
    assert drawn_for(draws.KeptDraws(most_bytes=100, most_entries=2), "abacab", size=1) == "abcb"


def test_very_large_draws_are_not_kept():
    assert drawn_for(draws.KeptDraws(most_bytes=100, most_entries=9), "aa", size=60) == "aa"


def test_kept_draws_give_the_same_result_as_new_ones(monkeypatch):
    a, b = np.random.default_rng(1).normal(size=(2, 20))
    both = [Samples(a, b), Samples(a, b, paired=True)]
    kept = [resampling.permutation(samples, 1) for samples in both * 2]
    monkeypatch.setattr(draws, "kept", draws.KeptDraws(most_bytes=0, most_entries=1))
    assert kept == [resampling.permutation(samples, 1) for samples in both * 2]
