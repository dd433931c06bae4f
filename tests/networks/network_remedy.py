"""Small models through coremltools: the remedy by converting again, and gt.compare against the source."""

import copy
import functools

import coremltools as ct
import numpy as np
import pytest
import torch
from torch import nn

import graphviz_tools as gt
from tests.networks.conversions import convert


class RootMeanSquare(nn.Module):
    def forward(self, x):
        return x / torch.sqrt((x * x).mean(-1, keepdim=True) + 1e-6)


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.LayerNorm(8)
        self.mlp = nn.Sequential(nn.Linear(8, 16), nn.GELU(), nn.Dropout(), nn.Linear(16, 8))
        nn.init.uniform_(self.norm.weight, 0.5, 1.5)

    def forward(self, x):
        return x + self.mlp(self.norm(x))


class Net(nn.Module):
    """With inputs in the thousands, the squares in `scale` overflow fp16."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.stem = nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2))
        self.embed, self.scale = nn.Linear(8, 8), RootMeanSquare()
        self.blocks = nn.ModuleList([Block(), Block()])
        self.head = nn.Linear(8, 4)
        nn.init.uniform_(self.stem[1].running_var, 0.5, 1.5)

    def forward(self, image):
        x = self.scale(self.embed(self.stem(image).flatten(2).transpose(1, 2)))
        for block in self.blocks:
            x = block(x)
        return self.head(x)


NET = Net().eval()
SMALL = {"image": torch.randn(1, 3, 8, 8)}
LARGE = {"image": SMALL["image"] * 2000}


@functools.cache
def conversion(precision, export=False):
    return convert(NET, SMALL, export=export, compute_precision=ct.precision[precision])


@pytest.fixture(params=["traced", "traced and saved", "exported", "exported and saved"])
def load(request, tmp_path):
    def load(precision):
        model = conversion(precision, export="exported" in request.param)
        if "saved" not in request.param:
            return gt.load(model)
        model.save(str(package := tmp_path / f"{precision}.mlpackage"))
        return gt.load(package)

    load.export = "exported" in request.param
    return load


def error(program):
    return np.abs(gt.run(program, LARGE)[program.outputs[0]] - NET(**LARGE).detach().numpy()).max()


def test_converting_again_with_the_printed_function_mends_the_model(load):
    broken = load("FLOAT16")
    remedy = gt.remedy(broken, LARGE, atol=0.01)
    exec(remedy.recipe, pasted := {})
    precision = ct.transform.FP16ComputePrecision(op_selector=pasted["op_selector"])
    mended = gt.load(convert(NET, SMALL, export=load.export, compute_precision=precision))
    assert not remedy.unaddressable
    assert error(mended) < 0.01 < 0.1 < error(broken)
    wide = [op.type for op in mended.steps_of(mended.body) if op.types[0].element == "fp32" and op.type != "cast"]
    assert wide == ["mul", "reduce_mean", "add", "sqrt"]


def test_the_module_that_overflows_is_the_first_to_differ(load):
    program = load("FLOAT16")
    assert gt.compare(gt.run(program, SMALL), NET).first is None
    assert gt.compare(gt.run(program, LARGE), NET).first == "scale"


def test_an_fp16_conversion_leaves_the_fp32_one_at_the_square(load):
    half, single = load("FLOAT16"), load("FLOAT32")
    assert gt.compare(gt.run(half, SMALL), gt.run(single, SMALL)).first is None
    assert half.ops[gt.compare(gt.run(half, LARGE), gt.run(single, LARGE)).first].type == "mul"


@pytest.mark.parametrize("is_saved", [False, True])
@pytest.mark.parametrize("batch", [1, 4])
@pytest.mark.parametrize("batch_first", [False, True])
def test_attention_is_named_though_its_projection_is_never_called(is_saved, batch, batch_first, tmp_path):
    # One head keeps torch off its fused path, which coremltools cannot convert.
    layer = nn.TransformerEncoderLayer(8, 1, 16, batch_first=batch_first).eval()
    model = convert(layer, inputs := {"src": torch.randn(batch, 4, 8)}, compute_precision=ct.precision.FLOAT32)
    model.save(str(package := tmp_path / "layer.mlpackage"))
    trace = gt.run(gt.load(package if is_saved else model), inputs)
    assert gt.compare(trace, layer).first is None
    layer.self_attn.in_proj_weight.data *= 2
    assert gt.compare(trace, layer).first == "self_attn"


def test_each_changed_module_is_named(load):
    trace = gt.run(load("FLOAT32"), SMALL)
    table = gt.compare(trace, NET).table
    assert list(table.query("status == 'fused'").index) == ["stem.0", "blocks.0.mlp.2", "blocks.1.mlp.2"]
    for name, _ in NET.named_parameters():
        changed, path = copy.deepcopy(NET), name.rpartition(".")[0]
        changed.get_parameter(name).data.view(-1)[0] += 0.5
        # The convolution has no result of its own, since the batch norm was folded into it.
        assert gt.compare(trace, changed).first == path.replace("stem.0", "stem.1"), name
