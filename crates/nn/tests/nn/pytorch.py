"""Print `pytorch.json`: each rule's losses, and then the first class's probabilities."""

import json
from typing import Any

import torch
from torch import nn
from torch.nn import functional


def wave(index: Any) -> Any:
    """Return numbers that are easy to make again in Rust."""
    return (index * index % 101).double() / 101 - 0.5


def run(rule: Any, **constants: Any) -> list[list[float]]:
    """Take six steps on all the rows."""
    i, j = torch.arange(20)[:, None], torch.arange(81)
    x, y = (wave(7 * i + j) + wave(i * j)).reshape(20, 1, 9, 9), torch.arange(20) % 3
    # Our layout, with maps last.
    shapes = [(4, 3, 3, 1), (5, 3, 3, 4), (7, 20), (3, 7)]
    w = [nn.Parameter(wave(torch.arange(torch.Size(s).numel())).reshape(s)) for s in shapes]
    b = [nn.Parameter(torch.zeros(s[0]).double()) for s in shapes]

    def scores() -> Any:
        a = functional.conv2d(x, w[0].permute(0, 3, 1, 2), b[0], padding=1).relu()
        a = functional.conv2d(functional.max_pool2d(a, 2), w[1].permute(0, 3, 1, 2), b[1], 2, 1)
        a = functional.linear(a.tanh().permute(0, 2, 3, 1).flatten(1), w[2], b[2]).sigmoid()
        return functional.linear(a, w[3], b[3])

    optimizer = rule(w + b, lr=0.05, weight_decay=0.1, **constants)
    schedule, losses = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 6), []
    for _ in range(6):
        optimizer.zero_grad()
        loss = functional.cross_entropy(scores(), y, label_smoothing=0.1)
        loss.backward()
        optimizer.step()
        schedule.step()
        losses.append(loss.item())
    return [losses, scores().softmax(1)[:, 0].tolist()]


print(json.dumps([run(torch.optim.AdamW), run(torch.optim.SGD, momentum=0.9, nesterov=True)]))
