"""Small models in each form that coremltools gives them: objects, printed text, packages, zips and pipelines."""

import gc
import pickle
import shutil

import coremltools as ct
import numpy as np
import pytest
import torch
from coremltools.converters.mil import Builder as mb
from coremltools.converters.mil.mil import get_new_symbol, types
from coremltools.optimize import coreml as compression
from PIL import Image
from torch import nn

import graphviz_tools as gt
from tests.networks.conversions import convert

FP32 = {"compute_precision": ct.precision.FLOAT32}


def perceptron(*widths):
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(*widths[:2]), nn.GELU(), nn.Linear(*widths[1:])).eval()


def output(program, inputs, **options):
    return next(iter(gt.run(program, inputs, **options).outputs.values()))


def assert_matches(program, module, x, atol=1e-5):
    np.testing.assert_allclose(output(program, x), module(x).detach(), atol=atol)


def problems(program):
    return [finding for finding in gt.check(program) if finding.severity != "note"]


def saved(model, path):
    model.save(str(path))
    return path


FORMS = {
    "model": lambda model, folder: model,
    "program": lambda model, folder: model._mil_program,
    "function": lambda model, folder: model._mil_program.functions["main"],
    "package": lambda model, folder: saved(model, folder / "m.mlpackage"),
    "reloaded": lambda model, folder: ct.models.MLModel(
        str(saved(model, folder / "m.mlpackage")), skip_model_load=True
    ),
    "protobuf": lambda model, folder: saved(model, folder / "m.mlpackage") / "Data/com.apple.CoreML/model.mlmodel",
    "zip": lambda model, folder: shutil.make_archive(
        folder / "m", "zip", folder, saved(model, folder / "m.mlpackage").name
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_runs_as_torch_does_and_keeps_the_shape_range(form, tmp_path):
    module, x = perceptron(6, 20, 3), torch.rand(5, 6)
    model = convert(module, {"x": x}, inputs=[ct.TensorType("x", (ct.RangeDim(1, 9, default=2), 6))], **FP32)
    program = gt.load(FORMS[form](model, tmp_path))
    assert not problems(program)
    assert program.version == "ios18"
    assert (program.inputs["x"].flexible.default, program.inputs["x"].flexible.ranges) == ((2, 6), ((1, 9), (6, 6)))
    assert_matches(program, module, x)


@pytest.mark.parametrize("form", ["model", "program"])
def test_a_shape_error_names_the_nearest_enumerated_shape(form):
    shapes = ct.EnumeratedShapes([(1, 4, 6), (1, 16, 6)])
    model = convert(perceptron(6, 4, 2), {"x": torch.rand(1, 4, 6)}, inputs=[ct.TensorType("x", shapes)])
    with pytest.raises(gt.InputError, match=r"nearest allowed shape is \[1, 16, 6\]"):
        gt.run(gt.load(FORMS[form](model, None)), np.zeros((1, 14, 6)))


def test_a_program_outlives_its_model_and_pickles_with_its_weights():
    module, x = perceptron(6, 20, 3), torch.rand(2, 6)
    model = convert(module, {"x": x}, **FP32)
    program, folder = gt.load(model), model.package_path
    del model
    gc.collect()
    shutil.rmtree(folder, ignore_errors=True)
    assert_matches(pickle.loads(pickle.dumps(program)), module, x)


def test_a_bare_protobuf_object_opens_without_its_weights():
    program = gt.load(convert(perceptron(6, 20, 3), {"x": torch.rand(2, 6)}).get_spec())
    assert [finding.kind for finding in problems(program)] == ["missing"]


@pytest.mark.parametrize("with_scopes", [False, True])
@pytest.mark.parametrize("precision", list(ct.precision))
def test_printed_text_with_small_constants_gives_what_the_model_gives(precision, with_scopes):
    module, x = perceptron(3, 3, 2), torch.rand(4, 3)
    model = convert(module, {"x": x}, compute_precision=precision)
    program = gt.loads(model._mil_program.__str__(print_attr=with_scopes))
    assert not problems(program)
    np.testing.assert_array_equal(output(program, x), output(gt.load(model), x))
    assert [op.scope for op in program.ops.values() if op.type == "gelu"] == [("1",) if with_scopes else ()]


def test_printed_text_runs_once_its_large_constants_are_supplied():
    module, x = perceptron(6, 2, 2), torch.rand(4, 6)
    program = gt.loads(str(convert(module, {"x": x}, **FP32)._mil_program))
    (finding,) = problems(program)
    assert finding.kind == "missing"
    supplied = output(program, x, overrides={finding.op: module[0].weight})
    np.testing.assert_allclose(supplied, module(x).detach(), atol=1e-5)


@pytest.mark.parametrize("opened", [gt.load, lambda program: gt.loads(str(program))], ids=["object", "printed"])
def test_loops_branches_and_states(opened):
    specs = [
        mb.TensorSpec((get_new_symbol(), 2)),
        mb.TensorSpec((1,), types.int32),
        mb.StateTensorSpec((2,), types.fp16),
    ]

    @mb.program(input_specs=specs, opset_version=ct.target.iOS18)
    def source(x, n, total):
        count, doubled = mb.while_loop(
            _cond=lambda i, v: mb.less(x=i, y=n),
            _body=lambda i, v: (mb.add(x=i, y=1), mb.mul(x=v, y=2.0)),
            loop_vars=(mb.sub(x=n, y=n), x),
        )
        more = mb.add(x=mb.read_state(input=total), y=np.float16(1.5))
        mb.coreml_update_state(state=total, value=more)
        is_few = mb.squeeze(x=mb.less(x=count, y=2))
        return mb.cond(pred=is_few, _true_fn=lambda: mb.mul(x=doubled, y=-1.0), _false_fn=lambda: doubled, name="y")

    program = opened(source)
    assert not problems(program)
    first = gt.run(program, {"x": [[1, 2]], "n": [3]})
    second = gt.run(program, {"x": [[1, 2]], "n": [1], **first.state})
    assert (first["y"].tolist(), second["y"].tolist()) == ([[8, 16]], [[-2, -4]])
    assert second.state["total"].tolist() == [3, 3]


@pytest.mark.parametrize("form", ["model", "program", "package"])
@pytest.mark.parametrize(
    ("layout", "expected"), [("RGB", [200, 100, 50]), ("BGR", [50, 100, 200]), ("GRAYSCALE", [124])]
)
def test_an_image_is_read_in_the_declared_layout(layout, expected, form, tmp_path):
    shape = (1, len(expected), 4, 6)
    image = ct.ImageType("photo", shape, scale=0.5, color_layout=ct.colorlayout[layout])
    model = convert(nn.AdaptiveAvgPool2d(1).eval(), {"photo": torch.rand(shape)}, inputs=[image], **FP32)
    result = output(gt.load(FORMS[form](model, tmp_path)), Image.new("RGB", (6, 4), (200, 100, 50)))
    assert (2 * result).ravel().tolist() == pytest.approx(expected)


@pytest.mark.parametrize("form", ["model", "program"])
@pytest.mark.parametrize("labels", [["cat", "dog", "eel"], [7, 8, 9]])
def test_a_classifier_gives_its_label_and_probabilities(labels, form):
    module, x = nn.Sequential(perceptron(4, 5, 3), nn.Softmax(1)).eval(), torch.rand(1, 4)
    model = convert(module, {"x": x}, classifier_config=ct.ClassifierConfig(labels), **FP32)
    label, probabilities = gt.run(gt.load(FORMS[form](model, None)), x).outputs.values()
    assert label == labels[module(x).argmax()]
    assert probabilities == pytest.approx(dict(zip(labels, module(x)[0].tolist(), strict=True)), abs=1e-6)


def test_each_member_of_a_pipeline_opens_with_its_own_weights(tmp_path):
    first, second, x = perceptron(6, 20, 5), perceptron(5, 30, 2), torch.rand(2, 6)
    members = [
        convert(first, {"x": x}, outputs=[ct.TensorType("middle")], **FP32),
        convert(second, {"middle": first(x)}, **FP32),
    ]
    pipeline = ct.utils.make_pipeline(*members)
    for source in (pipeline, saved(pipeline, tmp_path / "both.mlpackage")):
        assert gt.load(source).functions == ("model0", "model1")
        assert_matches(gt.load(source), first, x)
        assert_matches(gt.load(source, function="model1"), second, first(x))


def test_a_multifunction_model_opens_at_its_default_function(tmp_path):
    modules, x = {"small": perceptron(6, 20, 2), "large": perceptron(6, 40, 3)}, torch.rand(2, 6)
    functions = ct.utils.MultiFunctionDescriptor()
    for name, module in modules.items():
        package = saved(convert(module, {"x": x}, **FP32), tmp_path / f"{name}.mlpackage")
        functions.add_function(str(package), "main", name)
    functions.default_function_name = "large"
    ct.utils.save_multifunction(functions, path := str(tmp_path / "both.mlpackage"))
    assert_matches(gt.load(path), modules["large"], x)
    assert_matches(gt.load(path, function="small"), modules["small"], x)
    assert gt.load(ct.models.MLModel(path, function_name="small", skip_model_load=True)).function == "small"


def test_a_neural_network_model_is_named_and_the_way_out_is_given(tmp_path):
    options = {"convert_to": "neuralnetwork", "minimum_deployment_target": ct.target.iOS14}
    model = convert(perceptron(4, 4, 2), {"x": torch.rand(1, 4)}, **options)
    for source in (model, saved(model, tmp_path / "old.mlmodel")):
        with pytest.raises(gt.LoadError, match=r'NeuralNetwork.*convert_to="mlprogram"'):
            gt.load(source)


@pytest.mark.parametrize("form", ["model", "program"])
@pytest.mark.parametrize("target", [ct.target.iOS16, ct.target.iOS18])
@pytest.mark.parametrize(
    ("compress", "config", "scheme"),
    [
        (
            compression.palettize_weights,
            compression.OpPalettizerConfig("uniform", 4),
            "4-bit indices into 1 palette of 16",
        ),
        (compression.linear_quantize_weights, compression.OpLinearQuantizerConfig(), "int8 with 64 scales"),
        (compression.prune_weights, compression.OpMagnitudePrunerConfig(0.75), "sparse, with 25% of its cells kept"),
    ],
    ids=["palettised", "quantised", "pruned"],
)
def test_a_compressed_weight_expands_as_coremltools_expands_it(compress, config, scheme, target, form):
    whole = convert(perceptron(64, 64, 2), {"x": torch.rand(1, 64)}, minimum_deployment_target=target)
    model = compress(whole, compression.OptimizationConfig(config))
    program = gt.load(FORMS[form](model, None))
    (op,) = (op for op in program.ops.values() if op.type.startswith("constexpr_"))
    weights = compression.get_weights_metadata(compression.decompress_weights(model))
    np.testing.assert_array_equal(program.constant(op.name), next(iter(weights.values())).val)
    assert program.dialect.describe(program.site(op)).facts["stored as"] == scheme
