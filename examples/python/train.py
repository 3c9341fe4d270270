"""Trains a classifier of sets, with Tile's functions and with PyTorch's own.

The model normalises each item's features, takes their mean in each set, and scores that.
"""

import copy

import numpy as np
import tilereduce
import torch
from torch.nn import functional

ITEMS, SETS, FEATURES, WIDTH, CLASSES = 4000, 200, 16, 64, 5


@tilereduce.jit
def rms_norm(x, weights):
    return x * (1 / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-5)) * weights


@tilereduce.jit
def cross_entropy(logits, labels):
    picked = np.take_along_axis(logits, labels[:, None], 1)[:, 0]
    return (tilereduce.logsumexp(logits, 1) - picked).mean()


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.first = torch.nn.Linear(FEATURES, WIDTH)
        self.weights = torch.nn.Parameter(torch.ones(WIDTH))
        self.last = torch.nn.Linear(WIDTH, CLASSES)


def loss_with_tile(model, x, ids, labels):
    hidden = rms_norm(model.first(x), model.weights).relu()
    means = tilereduce.segment_reduce("mean", hidden, ids=ids, segments=SETS)
    return cross_entropy(model.last(means), labels)


def plain_loss(model, x, ids, labels):
    hidden = functional.rms_norm(model.first(x), [WIDTH], model.weights, 1e-5).relu()
    sums = hidden.new_zeros(SETS, WIDTH).index_add(0, ids, hidden)
    return functional.cross_entropy(model.last(sums / ids.bincount()[:, None]), labels)


def train(model, get_loss, *data):
    optimizer, losses = torch.optim.SGD(model.parameters(), 0.3), []
    for _ in range(40):
        optimizer.zero_grad()
        loss = get_loss(model, *data)
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


torch.manual_seed(0)
torch.set_default_device("cuda" if torch.cuda.is_available() else "cpu")
labels, ids = torch.randint(CLASSES, [SETS]), torch.randperm(ITEMS) % SETS
x = torch.randn(CLASSES, FEATURES)[labels[ids]] + 3 * torch.randn(ITEMS, FEATURES)
model = Model()
ours = train(copy.deepcopy(model), loss_with_tile, x, ids, labels)
theirs = train(model, plain_loss, x, ids, labels)
for step in (0, 9, 19, 39):
    print(f"step {step}: {ours[step]:.5f} with Tile, {theirs[step]:.5f} without")
np.testing.assert_allclose(ours, theirs, 1e-3)
assert ours[-1] < ours[0] / 2
