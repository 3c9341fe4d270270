"""A call of each differentiable function, on a 4 x 3 matrix and an array of indices."""

import numpy as np
import tilereduce
from tilereduce import jit

OFFSETS, IDS = np.array([0, 2, 4]), np.array([1, 0, 0, 1])
X = np.random.default_rng(31).uniform(0.5, 1.5, (4, 3))


@jit
def layer_norm(x, weights, eps):
    centred = x - x.mean(-1, keepdims=True)
    return centred / np.sqrt((centred**2).mean(-1, keepdims=True) + eps) * weights


@jit
def cross_entropy(logits, labels):
    picked = np.take_along_axis(logits, labels[:, None], 1)[:, 0]
    return (tilereduce.logsumexp(logits, 1) - picked).mean()


@jit
def rearrange(x):
    return np.tanh(x[::-1, ::2].T.reshape(-1)) * x[1, 1:].sum(), x.argmax(0), x.max()


def along(name, axis, **options):
    return lambda x, ids: getattr(tilereduce, name)(x, axis, **options)


def by_ids(kind):
    return lambda x, ids: tilereduce.segment_reduce(kind, x, ids=ids, segments=2)


KINDS = ["sum", "prod", "min", "max", "mean", "var", "std", "norm", "logsumexp"]
SCANS = ["cumsum", "cumprod", "cummin", "cummax", "logcumsumexp"]
CALLS = {
    **{name: along(name, 1) for name in [*KINDS, "softmax", "log_softmax", *SCANS]},
    **{f"{kind} by ids": by_ids(kind) for kind in KINDS},
    "flat scan": along("cumsum", None, exclusive=True, reverse=True),
    "masked": lambda x, ids: tilereduce.var(x, 0, where=ids[:, None] > 0, ddof=1),
    "offsets": lambda x, ids: tilereduce.segment_reduce("sum", x, offsets=OFFSETS),
    "layer norm": lambda x, ids: layer_norm(x, x[0], 0.01),
    "cross-entropy": cross_entropy,
    "views": lambda x, ids: rearrange(x)[0],
}
