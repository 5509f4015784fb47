"""Times PyTorch's eager mode on a model's weights, for the plugin's benchmark.

For each line of input, a number of batches, it runs that many and prints the
nanoseconds of CPU time that they took.
"""

import argparse
import sys
import time
from pathlib import Path

import torch

from .config import read_config
from .export import made_up
from .network import SwipeFormer


def main() -> None:
    parser = argparse.ArgumentParser(prog="swipeformer.timing", description=__doc__)
    parser.add_argument("config", type=Path)
    parser.add_argument("weights", type=Path, help="a model's swipeformer.pt")
    parser.add_argument("batch", type=int, help="swipes in a batch")
    args = parser.parse_args()
    torch.set_num_threads(1)
    config = read_config(args.config)
    model = SwipeFormer(config).eval()
    model.load_state_dict(torch.load(args.weights))
    swipes = made_up(args.batch, config.length)
    with torch.inference_mode():
        for line in sys.stdin:
            start = time.process_time_ns()
            for _ in range(int(line)):
                model(swipes)
            print(time.process_time_ns() - start, flush=True)


if __name__ == "__main__":
    main()
