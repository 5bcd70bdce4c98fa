"""Times the benchmark's cases in PyTorch.

The arguments are, for each case, its name, its operands and an expression in a, b, c and so on.
An expression that gives a function is evaluated once, and the function is timed. With `--check`
alone, the exit status tells whether PyTorch is installed.
"""

import importlib.util
import re
import statistics
import sys
import time
from collections.abc import Callable

if sys.argv[1:] == ["--check"]:
    sys.exit(importlib.util.find_spec("torch") is None)

import torch
from torch import Tensor, nn
from torch.nn import functional as fn

Call = Callable[[], object]
OPERAND = re.compile(r"(\w+)\[([\d,]*)](?:~(.+)\.\.(.+)|=(.+))?")
TYPES = {
    "f16": torch.float16,
    "f32": torch.float32,
    "f64": torch.float64,
    "i32": torch.int32,
    "i64": torch.int64,
    "u8": torch.uint8,
    "bool": torch.bool,
}
CLASSES = 10


def operand(parts: re.Match[str]) -> Tensor:
    name, sizes, low, high, listed = parts.groups()
    shape = [int(size) for size in sizes.split(",") if size]
    if listed:
        values = torch.tensor([float(value) for value in listed.split(",")]).reshape(shape)
    else:
        values = torch.empty(shape).uniform_(float(low or -2), float(high or 2))
    return (values if TYPES[name].is_floating_point else values.floor()).to(TYPES[name])


def first(images: Tensor) -> Tensor:
    """Views images that keep their channels last as PyTorch takes them."""
    return images.permute(0, 3, 1, 2)


def conv(images: Tensor, weights: Tensor) -> Tensor:
    groups = images.size(1) // weights.size(2)
    return fn.conv2d(images, weights.permute(3, 2, 0, 1), None, 1, weights.size(0) // 2, 1, groups)


def conv_back(images: Tensor, weights: Tensor, gradient: Tensor) -> object:
    groups = images.size(1) // weights.size(2)
    unit = [1, 1]
    window = (unit, unit, unit, False, [0, 0], groups)
    return torch.ops.aten.convolution_backward(
        gradient, images, weights.permute(3, 2, 0, 1), None, *window, [True, True, False]
    )


def dense() -> nn.Module:
    return nn.Sequential(
        nn.Linear(300, 500), nn.ReLU(), nn.Linear(500, 100), nn.ReLU(), nn.Linear(100, CLASSES)
    )


def convolutional() -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(3, 24, 3),
        nn.ReLU(),
        nn.BatchNorm2d(24),
        nn.MaxPool2d(2),
        nn.Conv2d(24, 48, 3),
        nn.ReLU(),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(48, CLASSES),
    )


class Recurrent(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(40, 100, batch_first=True)
        self.output = nn.Linear(100, CLASSES)

    def forward(self, x: Tensor) -> Tensor:
        return self.output(self.lstm(x.mT)[0][:, -1])


class Embedding(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.table = nn.Embedding(5000, 60)
        self.output = nn.Linear(60, CLASSES)

    def forward(self, x: Tensor) -> Tensor:
        return self.output(self.table(x.long()).relu().mean(1))


class Attention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attention = nn.MultiheadAttention(40, 4, bias=False, batch_first=True)
        self.output = nn.Linear(40, CLASSES)

    def forward(self, x: Tensor) -> Tensor:
        steps = x.mT
        return self.output(self.attention(steps, steps, steps, need_weights=False)[0].mean(1))


def fit(network: nn.Module, x: Tensor) -> Call:
    labels = torch.arange(len(x)) % CLASSES
    adam = torch.optim.Adam(network.parameters(), 1e-3, fused=True)

    def step() -> None:
        adam.zero_grad()
        fn.cross_entropy(network(x), labels).backward()
        adam.step()

    return step


def infer(network: nn.Module, x: Tensor) -> Call:
    network.eval()
    return torch.inference_mode()(lambda: network(x).softmax(1))


def mean_micros(call: Call, seconds: float) -> float:
    start, calls = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < seconds:
        call()
        calls += 1
    return elapsed / calls * 1e6


def measure(operands: str, expression: str) -> float:
    arrays = [operand(parts) for word in operands.split() if (parts := OPERAND.fullmatch(word))]
    names = dict(zip("abcde", arrays, strict=False))
    call = eval(f"lambda: {expression}", globals() | names)
    if callable(result := call()):
        call = result
    mean_micros(call, 0.05)
    return statistics.median(mean_micros(call, 0.033) for _ in range(3))


if __name__ == "__main__":
    torch.set_flush_denormal(True)
    for start in range(1, len(sys.argv), 3):
        name, operands, expression = sys.argv[start : start + 3]
        print(f"timed {name} {measure(operands, expression)} NaN NaN", flush=True)
