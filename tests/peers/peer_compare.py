"""gt.compare against a torch module. The programs are written here as coremltools writes them."""

import numpy as np
import pytest
import torch
from torch import nn

import graphviz_tools as gt
from tests.programs import mil

X = np.random.default_rng(0).normal(size=(1, 2, 5)).astype(np.float32)
SHAPE = "fp32[1, 3, 3]"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.stem = nn.Sequential(nn.Conv1d(2, 3, 3), nn.BatchNorm1d(3), nn.ReLU(inplace=True))
        self.blocks = nn.ModuleList(nn.Sequential(nn.Linear(3, 3), nn.Tanh()) for _ in range(2))
        self.drop, self.head = nn.Dropout(), nn.Linear(3, 3)
        nn.init.uniform_(self.stem[1].running_var, 0.2, 0.4)

    def forward(self, x):
        x = self.stem(x)
        for block in self.blocks:
            x = block(x)
        return self.head(self.drop(x))


def converted(net, has_scopes, second_activation="tanh"):
    """With scopes, weights have made-up names, so that nothing else can pair them."""
    lines, scopes = [], {}

    def const(name, tensor):
        name = f"const_{len(lines)}" if has_scopes or not name else name.replace(".", "_")
        lines.append(f"{name}: fp32{list(tensor.shape)} = const(val={tensor.tolist()})")
        return name

    def op(path, call):
        scopes[name := f"input_{len(scopes)}"] = tuple(path.split("."))
        lines.append(f"{name}: {SHAPE} = {call}")
        return name

    def linear(path, x):
        weight, bias = (const(f"{path}.{name}", each) for name, each in net.get_submodule(path).named_parameters())
        return op(path, f"linear(x={x}, weight={weight}, bias={bias})")

    folded = nn.utils.fuse_conv_bn_eval(net.stem[0].eval(), net.stem[1].eval())
    x = op("stem.1", f"conv(x=x, weight={const('', folded.weight)}, bias={const('', folded.bias)})")
    x = op("stem.2", f"relu(x={x})")
    for at, activation in enumerate(["tanh", second_activation]):
        x = op(f"blocks.{at}.1", f"{activation}(x={linear(f'blocks.{at}.0', x)})")
    output = linear("head", x)
    program = mil("x: fp32[1, 2, 5]", *lines, out=output)
    for name, scope in scopes.items() if has_scopes else ():
        program.ops[name].scope = scope
    return gt.run(program, {"x": X})


both_ways = pytest.mark.parametrize("has_scopes", [True, False], ids=["scopes", "weight names"])


@both_ways
def test_a_sound_conversion_agrees_and_its_fused_modules_are_marked(has_scopes):
    comparison = gt.compare(converted(Net(), has_scopes), Net())
    table = comparison.table
    assert comparison.first is None
    assert list(table.query("status == 'fused'").index) == ["stem.0", "drop"]
    assert set(table.index) == {path or "Net" for path, _ in Net().named_modules()} - {"blocks"}
    assert comparison.unpaired == ([], [])
    assert "Fused into other ops: stem.0" in str(comparison)


@both_ways
@pytest.mark.parametrize("parameter", ["weight", "bias"])
@pytest.mark.parametrize("path", ["stem.1", "blocks.0.0", "blocks.1.0", "head"])
def test_the_changed_module_is_the_first_to_differ(has_scopes, path, parameter):
    net = Net()
    getattr(net.get_submodule(path), parameter).data += 0.5
    assert gt.compare(converted(Net(), has_scopes), net).first == path


@both_ways
def test_a_module_that_became_the_wrong_op_is_the_first_to_differ(has_scopes):
    assert gt.compare(converted(Net(), has_scopes, "sigmoid"), Net()).first == "blocks.1.1"


@both_ways
def test_pairs_do_not_depend_on_what_values_hold(has_scopes):
    sound = converted(Net(), has_scopes)
    spoiled = gt.run(sound.program, {"x": X}, overrides={"input_0": np.nan})
    assert gt.compare(spoiled, Net()).first == "stem.1"
    assert gt.compare(spoiled, Net()).table.paired_with.equals(gt.compare(sound, Net()).table.paired_with)


def test_pairs_takes_a_modules_path():
    trace = converted(Net(), has_scopes=True)
    assert gt.compare(trace, Net(), pairs={"input_4": "blocks.0.0"}).first == "blocks.0.0"
    with pytest.raises(gt.Error, match="no module that ran"):
        gt.compare(trace, Net(), pairs={"input_4": "block"})


class Counting(Net):
    def __init__(self, fails):
        super().__init__()
        self.fails, self.calls = fails, nn.Buffer(torch.zeros(()))

    def forward(self, x):
        self.calls += 1
        return super().forward(x[:, :1] if self.fails else x)


@pytest.mark.parametrize("fails", [False, True])
def test_the_module_is_left_as_it_was(fails):
    trace, net = converted(Net(), has_scopes=False), Counting(fails).train()
    before = {name: value.clone() for name, value in net.state_dict().items()}
    if fails:
        with pytest.raises(gt.InputError, match="Counting could not be run on the trace's inputs"):
            gt.compare(trace, net)
    else:
        with torch.inference_mode():
            assert gt.compare(trace, net).first is None
    assert all(each.training and not each._forward_hooks and not each._forward_pre_hooks for each in net.modules())
    torch.testing.assert_close(net.state_dict(), before)


@pytest.mark.filterwarnings("ignore:.*jit.*")
def test_torchscript_is_refused():
    with pytest.raises(gt.InputError, match="takes no hooks"):
        gt.compare(converted(Net(), has_scopes=False), torch.jit.trace(Net().eval(), torch.tensor(X)))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_a_dump_may_hold_torch_tensors(dtype):
    trace, output = converted(Net(), has_scopes=False), Net().eval()(torch.tensor(X)).to(dtype)
    assert gt.compare(trace, {"input_6": output}).first is None
    assert gt.compare(trace, {"input_6": output + 1}).first == "input_6"
