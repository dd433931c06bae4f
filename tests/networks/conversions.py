"""Converts networks with coremltools, and keeps the packages under build/networks.

python -m tests.networks.conversions resnet18-fp32 minilm-fp16
"""

import sys
import tempfile
from pathlib import Path

import coremltools as ct
import numpy as np
import torch
from coremltools.optimize import coreml as compression

from tests.networks.sources import NETWORKS, palettised

CACHE = Path(__file__).parents[2] / "build" / "networks"


def convert(module, inputs, /, *, export=False, **options):
    """`module` as a fresh MLModel, through torch.jit.trace or torch.export."""
    examples = tuple(inputs.values())
    if export:
        captured = torch.export.export(module, examples).run_decompositions({})
    else:
        with torch.no_grad():
            captured = torch.jit.trace(module, examples, check_trace=False)
        types = [
            ct.TensorType(name, value.shape, np.float32 if value.is_floating_point() else np.int32)
            for name, value in inputs.items()
        ]
        options = {"inputs": types} | options
    return ct.convert(captured, **{"minimum_deployment_target": ct.target.iOS18, "skip_model_load": True} | options)


def source(name, form):
    """The torch network that `converted` converts."""
    return palettised(NETWORKS[name]()) if form == "palettised" else NETWORKS[name]()


def converted(name, form):
    """The package of one of NETWORKS in the form "fp32", "fp16" or "palettised". Its output is called `output`."""
    package = CACHE / f"{name}-{form}.mlpackage"
    if package.exists():
        return package
    CACHE.mkdir(parents=True, exist_ok=True)
    network = source(name, form)
    precision = ct.precision.FLOAT16 if form == "fp16" else ct.precision.FLOAT32
    model = convert(*network, compute_precision=precision, outputs=[ct.TensorType("output")])
    if form == "palettised":
        config = compression.OptimizationConfig(compression.OpPalettizerConfig(mode="unique"))
        model = compression.palettize_weights(model, config)
    np.savez(CACHE / f"{name}-inputs.npz", **{key: value.numpy() for key, value in network.inputs.items()})
    # Saved aside first, so that an interrupted run leaves no half of a package in the cache.
    with tempfile.TemporaryDirectory(dir=CACHE) as aside:
        model.save(str(Path(aside, package.name)))
        return Path(aside, package.name).rename(package)


if __name__ == "__main__":
    for wanted in sys.argv[1:]:
        print(converted(*wanted.split("-")))
