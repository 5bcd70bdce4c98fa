"""Prints PyTorch's examples per second on Horn's recipe. Takes a folder, a batch size and steps."""

import gzip
import sys
import time
from pathlib import Path

import torch
from torch import nn

WARM_UP_STEPS = 200


def read_idx(file: Path, header_bytes: int) -> torch.Tensor:
    data = file.read_bytes() if file.exists() else gzip.decompress(Path(f"{file}.gz").read_bytes())
    return torch.frombuffer(bytearray(data[header_bytes:]), dtype=torch.uint8)


def speed(images: torch.Tensor, labels: torch.Tensor, batch: int, steps: int) -> float:
    network = nn.Sequential(
        nn.Dropout(0.2), nn.Linear(784, 100), nn.ReLU(), nn.Dropout(0.5), nn.Linear(100, 10)
    )
    descent = torch.optim.SGD(
        network.parameters(), lr=0.01, momentum=0.9, weight_decay=0.0005, fused=True
    )

    def train(count: int) -> None:
        for rows in torch.randint(len(labels), (count, batch)):
            descent.zero_grad()
            nn.functional.cross_entropy(network(images[rows]), labels[rows]).backward()
            descent.step()

    train(WARM_UP_STEPS)
    start = time.perf_counter()
    train(steps)
    return batch * steps / (time.perf_counter() - start)


def main() -> None:
    folder, batch, steps = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
    images = read_idx(folder / "train-images-idx3-ubyte", 16).reshape(-1, 784) / 255
    labels = read_idx(folder / "train-labels-idx1-ubyte", 8).long()
    speeds = []
    for threads in {1, torch.get_num_threads()}:
        torch.set_num_threads(threads)
        speeds.append(speed(images, labels, batch, steps))
    print(max(speeds))


if __name__ == "__main__":
    main()
