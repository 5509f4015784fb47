"""ONNX files, as plugins/swipe/network reads them."""

import json
import logging
from dataclasses import asdict
from pathlib import Path

import onnx
import torch

from .channels import ROWS
from .config import Config
from .network import SwipeFormer


def export(model: SwipeFormer, config: Config, path: Path) -> None:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    graph = torch.onnx.export(
        model.eval(),
        (torch.ones(2, ROWS, config.length),),
        input_names=["swipes"],
        output_names=["embeddings"],
        dynamic_shapes=({0: "batch"},),
        dynamo=True,
        opset_version=18,
        verbose=False,
    ).model_proto
    # The exporter notes each node's source file, which would tie the bytes to one machine.
    for part in (graph.graph, *graph.graph.node, *graph.graph.value_info, *graph.graph.initializer):
        del part.metadata_props[:]
    onnx.helper.set_model_props(graph, {"config": json.dumps(asdict(config) | {"motion": config.motion})})
    onnx.save(graph, path)
