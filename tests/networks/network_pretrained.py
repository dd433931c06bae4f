"""ResNet-18, MiniLM and DistilGPT-2, converted in fp32, in fp16 and palettised, against torch."""

import coremltools as ct
import numpy as np
import pytest
import torch

import graphviz_tools as gt
from tests.networks import sources
from tests.networks.conversions import convert, converted, source

# For each network, modules whose results are compared. Each is found by the first op that uses its weight.
INNER = {
    "resnet18": {"fc": "fc_weight"},
    "minilm": {
        "model.embeddings.LayerNorm": "model_embeddings_LayerNorm_weight",
        "model.encoder.layer.2.intermediate.dense": "model_encoder_layer_2_intermediate_dense_weight",
        "model.encoder.layer.4.output.LayerNorm": "model_encoder_layer_4_output_LayerNorm_weight",
    },
    "distilgpt2": {
        "model.transformer.h.0.ln_1": "model_transformer_h_0_ln_1_weight",
        "model.transformer.h.3.ln_2": "model_transformer_h_3_ln_2_weight",
        "model.transformer.ln_f": "model_transformer_ln_f_weight",
    },
}
# The least signal-to-noise ratio in dB: five digits for arithmetic in fp32, and two in fp16.
QUALITY = {"fp32": 100, "fp16": 40, "palettised": 100}
RESNET_INNER = {"bn1": 0, "layer2.0.bn2": 6, "layer4.1.bn2": 19}
"""A batch norm is fused into its convolution and loses its name, so these go by the convolution's place."""


def reference(name, form):
    """The network, and what torch gives for its output and for each of its modules."""
    network, results = source(name, form), {}
    for path, module in network.module.named_modules():
        module.register_forward_hook(lambda _, __, result, path=path: results.update({path: result}))
    with torch.no_grad():
        network.module(**network.inputs)
    return network, results


def decibels(value, expected):
    expected = expected.numpy().astype(np.float64)
    assert value.shape == expected.shape
    return 10 * np.log10(np.sum(expected**2) / np.sum((value.astype(np.float64) - expected) ** 2))


def inner_values(name, program):
    def user(weight):
        return next(op.name for op in program.ops.values() if any(used.startswith(weight) for _, used in op.reads()))

    convolutions = [op.name for op in program.ops.values() if op.type == "conv"]
    fused = {path: convolutions[place] for path, place in RESNET_INNER.items()} if name == "resnet18" else {}
    return fused | {path: user(weight) for path, weight in INNER[name].items()}


@pytest.mark.parametrize("form", QUALITY)
@pytest.mark.parametrize("name", INNER)
def test_outputs_and_inner_layers_match_torch(name, form):
    (network, results), program = reference(name, form), gt.load(converted(name, form))
    assert not gt.check(program)
    assert any(op.type == "constexpr_lut_to_dense" for op in program.ops.values()) == (form == "palettised")
    overrides = {}
    if (name, form) == ("minilm", "fp16"):
        overrides = next(finding.overrides for finding in gt.audit(program, network.inputs) if finding.overrides)
    trace = gt.run(program, network.inputs, overrides=overrides)
    values = {"": "output"} | inner_values(name, program)
    quality = {path: decibels(trace[value], results[path]) for path, value in values.items()}
    assert min(quality.values()) > QUALITY[form], quality


def test_stock_minilm_makes_nan_in_fp16_and_the_audit_names_the_mask():
    program, tokens = gt.load(converted("minilm", "fp16")), sources.minilm_tokens()
    assert "token_type_ids" in tokens
    assert np.isnan(gt.run(program, tokens)["output"]).all()
    (finding,) = (finding for finding in gt.audit(program, tokens) if finding.kind == "nan")
    assert (finding.op, program.ops[finding.op].type) == ("attention_mask_cast_fp16", "mul")
    assert "-inf" in finding.message.replace("−", "-")


def test_the_remedy_mends_minilm_when_it_is_converted_again():
    network, results = reference("minilm", "fp16")
    remedy = gt.remedy(gt.load(converted("minilm", "fp16")), network.inputs, rtol=0, atol=0.05)
    exec(remedy.recipe, pasted := {})
    mended = gt.load(
        convert(*network, compute_precision=pasted["compute_precision"], outputs=[ct.TensorType("output")])
    )
    np.testing.assert_allclose(gt.run(mended, network.inputs)["output"], results[""], rtol=0, atol=0.05)
    assert sum(op.types[0].element == "fp32" and op.type == "mul" for op in mended.ops.values()) == 1
    paths = {".".join(op.scope) for op in mended.ops.values()}
    assert "model.encoder.layer.5.attention.self" in paths <= results.keys()


def test_resnet_takes_a_photograph_and_sees_the_uniform(tmp_path):
    network = sources.resnet18()
    bias = [-mean / 0.226 for mean in sources.IMAGENET_MEAN]
    image = ct.ImageType("image", (1, 3, 224, 224), scale=1 / (255 * 0.226), bias=bias)
    program = gt.load(convert(*network, inputs=[image], outputs=[ct.TensorType("output")]))
    sources.portrait().save(tmp_path / "portrait.png")
    military_uniform = 652
    assert military_uniform in np.argsort(gt.run(program, tmp_path / "portrait.png")["output"][0])[-3:]


@pytest.mark.parametrize("is_fresh", [False, True], ids=["saved", "fresh"])
@pytest.mark.parametrize(
    ("name", "changed"), [("resnet18", "layer3.0.bn1"), ("minilm", "model.encoder.layer.3.attention.self.key")]
)
def test_comparing_with_torch_names_the_module_that_was_changed(name, changed, is_fresh):
    network = sources.NETWORKS[name]()
    model = convert(*network, compute_precision=ct.precision.FLOAT32) if is_fresh else converted(name, "fp32")
    trace = gt.run(gt.load(model), network.inputs)
    assert gt.compare(trace, network.module, rtol=1e-3, atol=1e-3).first is None
    with torch.no_grad():
        network.module.get_submodule(changed).bias += 0.5
    assert gt.compare(trace, network.module, rtol=1e-3, atol=1e-3).first == changed
