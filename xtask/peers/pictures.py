"""The default network on a folder of pictures, and the same one in PyTorch, from three seeds."""

import json
import subprocess
import time
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np

from timing import THREADS, Timing, main

SEEDS = range(3)


def sgd(*words: str | Path) -> Any:
    """Return the JSON that the command prints."""
    command = ["bin/sgd", *words, "--json"]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def folder() -> Path:
    """Return the folder that was given, which holds train/ and test/."""
    return Path(Path("pictures-folder.txt").read_text())


def summed_up(package: str, runs: list[tuple[float, float]], how: str) -> Timing:
    """Return the least time and the mean accuracy of some runs."""
    seconds, accuracies = zip(*runs, strict=True)
    return Timing(package, min(seconds), f"mean test accuracy {mean(accuracies):.2%}{how}")


def with_sgd(_: list[str]) -> Timing:
    """Time the fit, without the reading."""
    words = ["train", "net", str(folder()), "--out", "pictures.model", "--threads", str(THREADS)]
    runs = [sgd(*words, "--seed", str(seed)) for seed in SEEDS]
    return summed_up("sgd", [(run["train_seconds"], run["test"]["accuracy"]) for run in runs], "")


def read(part: str, about: dict[str, Any]) -> tuple[Any, Any]:
    """Return a part's pictures, at the size of our model's, and their classes."""
    import torch
    from PIL import Image

    paths = sorted((folder() / part).glob("*/*"))
    size = about["size"][::-1]
    pictures = [np.asarray(Image.open(path).convert("RGB").resize(size)) for path in paths]
    labels = [about["classes"].index(path.parent.name) for path in paths]
    return torch.from_numpy(np.stack(pictures)).permute(0, 3, 1, 2) / 255, torch.tensor(labels)


def distorted(x: Any, limits: dict[str, Any]) -> Any:
    """Scale, shift and perhaps mirror a whole epoch's pictures at once, which is quickest."""
    import torch
    from torch.nn import functional

    draws = 2 * torch.rand(5, len(x)) - 1
    warps = torch.zeros(len(x), 2, 3)
    warps[:, 0, 0] = (1 + limits["scale"] * draws[0]) * (draws[4].sign() if limits["mirror"] else 1)
    warps[:, 1, 1] = 1 + limits["scale"] * draws[1]
    warps[:, :, 2] = 2 * limits["shift"] * draws[2:4].T
    grid = functional.affine_grid(warps, x.shape, align_corners=False)
    moved = functional.grid_sample(x, grid, padding_mode="border", align_corners=False)
    return moved.contiguous(memory_format=torch.channels_last)


def build(about: dict[str, Any]) -> Any:
    """Return the layers of the cnn recipe, with its first weights."""
    import torch
    from torch import nn

    height, width = about["size"]
    network = nn.Sequential(
        *(nn.Conv2d(3, 16, 5, padding=2), nn.MaxPool2d(2), nn.ReLU(True)),
        *(nn.Conv2d(16, 32, 3, padding=1), nn.MaxPool2d(2), nn.ReLU(True), nn.Flatten()),
        *(nn.Linear(32 * (height // 4) * (width // 4), 128), nn.ReLU(True)),
        nn.Linear(128, len(about["classes"])),
    )
    for parameter in network.parameters():
        (nn.init.kaiming_uniform_ if parameter.dim() > 1 else nn.init.zeros_)(parameter)
    return network.to(memory_format=torch.channels_last)


def with_torch(_: list[str]) -> Timing:
    """Train with our model's settings, in the quicker of eager and compiled PyTorch."""
    import torch

    model = sgd("inspect", "pictures.model")
    about, settings = model["layout"]["images"], model["settings"]["net"]
    (x, y), (test_x, test_y) = read("train", about), read("test", about)
    network, size = build(about), settings["batch_size"]
    decay = float(settings["rule"].split("weight_decay=")[1].split(":")[0])

    def loss_of(images: Any, labels: Any) -> Any:
        smoothing = settings["label_smoothing"]
        return torch.nn.functional.cross_entropy(network(images), labels, label_smoothing=smoothing)

    def run(forward: Any, seed: int, epochs: int) -> tuple[float, float]:
        torch.manual_seed(seed)
        network.load_state_dict(build(about).state_dict())
        optimizer = torch.optim.AdamW(network.parameters(), weight_decay=decay, fused=True)
        # A shorter last batch would be compiled anew.
        steps = len(y) // size
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimizer, 0.002, epochs * steps, pct_start=0.1, cycle_momentum=False
        )
        start = time.perf_counter()
        for _ in range(epochs):
            order = torch.randperm(len(y))[: steps * size]
            images = distorted(x[order], settings["distortion"])
            for batch in zip(images.split(size), y[order].split(size), strict=True):
                optimizer.zero_grad()
                forward(*batch).backward()
                optimizer.step()
                schedule.step()
        seconds = time.perf_counter() - start
        return seconds, float((network(test_x).argmax(1) == test_y).float().mean())

    ways = {"eager": loss_of, "compiled": torch.compile(loss_of)}
    name = min(ways, key=lambda name: min(run(ways[name], 0, 1)[0] for _ in range(3)))
    runs = [run(ways[name], seed, settings["epochs"]) for seed in SEEDS]
    return summed_up("torch", runs, f"; {name}, channels last, fused AdamW")


if __name__ == "__main__":
    main({"sgd": with_sgd, "torch": with_torch})
