"""Packages, compiled folders, zips and bare protobufs, whole and damaged."""

import json
import os
import pickle
import shutil
import struct
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphviz_tools as gt
from graphviz_tools.dialects.mil.readers.blobs import SUB_BYTE_BITS, decode
from tests.mil.packages import MODEL, WEIGHTS, Package, array_feature, entry, field
from tests.mil.samples import COMPILED, X, Y, package, problems


@pytest.fixture
def saved(tmp_path):
    return package().save(tmp_path / "model.mlpackage", ["y", "z"])


@pytest.fixture
def compiled(saved, tmp_path):
    folder = tmp_path / "model.mlmodelc"
    shutil.copytree((saved / WEIGHTS).parent, folder / "weights")
    (folder / "model.mil").write_text(COMPILED)
    return folder


def zipped(folder, *, inside=True):
    root, base = (folder.parent, folder.name) if inside else (folder, ".")
    return shutil.make_archive(folder.parent / "archive", "zip", root, base)


def assert_runs(program):
    assert not problems(program)
    assert gt.run(program, X)["y"].tolist() == Y


def assert_runs_without_weights(program, kind, cause):
    (finding,) = problems(program)
    assert (finding.kind, finding.op, finding.affects) == (kind, "w", ("y",))
    assert cause in finding.message
    trace = gt.run(program, X)
    assert trace["z"].tolist() == [[-1, -2, -3]]
    with pytest.raises(gt.EvalError, match=cause):
        trace["y"]


def test_every_way_to_a_package(saved):
    renamed = shutil.copytree(saved, saved.parent / "no suffix")
    for source in (saved, f"{saved}{os.sep}", saved / MODEL, (saved / MODEL).parent, renamed):
        assert_runs(gt.load(source))


def test_every_way_to_a_compiled_model(compiled):
    for source in (compiled, compiled / "model.mil", zipped(compiled)):
        assert_runs(gt.load(source))


@pytest.mark.parametrize("inside", [True, False])
def test_a_zipped_package_as_a_file_and_as_bytes(saved, inside):
    archive = zipped(saved, inside=inside)
    with zipfile.ZipFile(archive, "a") as opened:
        opened.writestr("__MACOSX/model.mlpackage/Manifest.json", "what Finder adds")
    assert_runs(gt.load(archive))
    assert_runs(gt.loads((saved.parent / "archive.zip").read_bytes()))


def test_a_program_pickles(saved):
    for source in (saved, zipped(saved)):
        assert_runs(pickle.loads(pickle.dumps(gt.load(source))))


def test_the_manifest_says_where_the_model_is(saved):
    (saved / "Data" / "com.apple.CoreML").rename(saved / "Data" / "moved")
    manifest = saved / "Manifest.json"
    manifest.write_text(manifest.read_text().replace("com.apple.CoreML/", "moved/"))
    assert_runs(gt.load(saved))


def test_a_binary_form_gets_a_listing(saved):
    program = gt.load(saved)
    assert program.text.content[slice(*program.ops["h"].span)] == "tensor<fp32, [1, 4]> h = linear(weight = w, x = x);"


@given(st.text(st.characters(categories=["L", "N"]), min_size=1, max_size=150))
def test_names_of_any_length_are_read(name):
    written = Package()
    written.op("relu", f"{name}_y", "fp32", (1,), x=written.input(name, "fp32", (1,)))
    (op,) = gt.loads(written.specification([f"{name}_y"])).ops.values()
    assert (op.args, op.name, op.attrs) == ({"x": name}, f"{name}_y", {"name": f"{name}_y"})


@pytest.mark.parametrize(
    "value",
    [
        np.int32([-1, 2**31 - 1]),
        np.float16([0.1, np.inf]),
        np.float32([[0.1]]),
        np.int8([-128]),
        np.uint16([65535]),
        np.array([True, False]),
        np.array("é"),
        np.zeros((0, 2), np.float32),
    ],
    ids=lambda value: str(value.dtype),
)
def test_values_written_inline(value):
    written = Package()
    program = gt.loads(written.specification([written.const("c", value)]))
    np.testing.assert_array_equal(program.constant("c"), value, strict=True)


@given(st.sampled_from(sorted(SUB_BYTE_BITS)), st.data())
def test_sub_byte_values_are_one_stream_from_the_lowest_bit(element, data):
    bits = SUB_BYTE_BITS[element]
    low = -8 if element == "int4" else 0
    values = data.draw(st.lists(st.integers(low, low + 2**bits - 1), min_size=1))
    stream = sum(value % 2**bits << bits * index for index, value in enumerate(values))
    packed = np.frombuffer(stream.to_bytes(-(-bits * len(values) // 8), "little"), np.uint8)
    assert decode(packed, element, len(values)).astype(int).tolist() == values


@pytest.mark.parametrize(
    ("feature", "nearest"),
    [
        (array_feature((1, 4), ranges=[(1, -1), (2, 8)]), r"\[1, 8\]"),
        (array_feature((1, 4), choices=[(1, 4), (1, 16)]), r"\[1, 16\]"),
    ],
    ids=["range", "enumerated"],
)
def test_a_shape_error_names_the_nearest_allowed_shape(feature, nearest):
    written = Package()
    written.op("relu", "y", "fp32", (None, None), x=written.input("x", "fp32", (None, None), feature))
    program = gt.loads(written.specification(["y"]))
    assert gt.run(program, np.ones((1, 4)))["y"].shape == (1, 4)
    with pytest.raises(gt.InputError, match=f"nearest allowed shape is {nearest}"):
        gt.run(program, np.ones((1, 13)))


def test_the_declared_default_function_wins(compiled):
    functions = [entry(2, name, package().function([out])) for name, out in [("main", "y"), ("other", "z")]]
    assert gt.loads(field(1, 9) + field(2, field(21, "other")) + field(502, *functions)).outputs == ["z"]
    other = COMPILED[COMPILED.index("func") : COMPILED.rindex("}")].replace("main", "other")
    (compiled / "model.mil").write_text(COMPILED.rstrip("}\n") + other + "}")
    (compiled / "metadata.json").write_text(json.dumps([{"defaultFunctionName": "other"}]))
    assert gt.load(compiled).function == "other"


NEURAL_NETWORK = field(1, 4) + field(2) + field(500)


def test_the_ml_programs_of_a_pipeline_open(saved, compiled, tmp_path):
    members = [NEURAL_NETWORK, (saved / MODEL).read_bytes()]
    (saved / MODEL).write_bytes(field(1, 9) + field(2) + field(202, *(field(1, member) for member in members)))
    (tmp_path / "pipeline" / "model0").mkdir(parents=True)
    (tmp_path / "pipeline" / "model0" / "coremldata.bin").touch()
    compiled.rename(tmp_path / "pipeline" / "model1")
    for source in (saved, tmp_path / "pipeline"):
        assert_runs(program := gt.load(source))
        assert (program.functions, gt.check(program)[0].kind) == (("model1",), "pipeline")


def test_a_neural_network_is_named_and_the_way_out_is_given(tmp_path):
    for file in ("coremldata.bin", "model.espresso.net"):
        (tmp_path / file).touch()
    for source in (NEURAL_NETWORK, tmp_path):
        with pytest.raises(gt.LoadError, match=r'NeuralNetwork model.*convert_to="mlprogram"'):
            gt.load(source)


LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 176\n"


def patched(at, layout, number):
    return lambda data: data[:at] + struct.pack(layout, number) + data[at + struct.calcsize(layout) :]


@pytest.mark.parametrize(
    ("damage", "kind", "cause"),
    [
        (lambda data: None, "missing", "is missing"),
        (lambda data: b"", "missing", "is empty"),
        (lambda data: LFS_POINTER, "missing", "git lfs pull"),
        (lambda data: data[:150], "invalid", "is cut off"),
        (lambda data: data[:70], "invalid", "past the end"),
        (patched(64, "<I", 0), "invalid", "not marked as a weight"),
        (patched(68, "<I", 1), "invalid", "holds fp16"),
        (patched(72, "<Q", 2**60), "invalid", "takes 48"),
        (patched(80, "<Q", 129), "invalid", "misaligned"),
        (patched(80, "<Q", 2**62), "invalid", "is cut off"),
    ],
)
def test_without_sound_weights_the_rest_still_runs(saved, damage, kind, cause):
    data = damage((saved / WEIGHTS).read_bytes())
    (saved / WEIGHTS).unlink()
    if data is not None:
        (saved / WEIGHTS).write_bytes(data)
    assert_runs_without_weights(gt.load(saved), kind, cause)
    # A zip's weights are unpacked only when needed, so damage inside them shows in a run.
    with pytest.raises(gt.EvalError, match=cause):
        gt.run(gt.load(zipped(saved)), X)["y"]


@pytest.mark.parametrize(("offset", "cause"), [(65, "misaligned"), (2**64 - 1, "past the end")])
def test_a_wrong_offset(compiled, offset, cause):
    (compiled / "model.mil").write_text(COMPILED.replace("uint64(64)", f"uint64({offset})"))
    assert_runs_without_weights(gt.load(compiled), "invalid", cause)


def test_a_weight_path_stays_inside_the_model(compiled, saved):
    (compiled / "link.bin").symlink_to(saved / WEIGHTS)
    (compiled / "loop.bin").symlink_to("loop.bin")
    outside = f"@model_path/../{saved.name}/{WEIGHTS}"
    for path in (outside, (saved / WEIGHTS).as_posix(), "@model_path/link.bin", "@model_path/loop.bin"):
        (compiled / "model.mil").write_text(COMPILED.replace("@model_path/weights/weight.bin", path))
        assert_runs_without_weights(gt.load(compiled), "invalid", "outside the model's folder")


def test_the_links_of_a_hugging_face_snapshot_are_followed(saved, tmp_path):
    snapshot = shutil.copytree(saved, tmp_path / "snapshots" / "0abc" / saved.name)
    (tmp_path / "blobs").mkdir()
    for index, file in enumerate([snapshot / MODEL, snapshot / WEIGHTS, snapshot / "Manifest.json"]):
        file.symlink_to(file.rename(tmp_path / "blobs" / str(index)))
    assert_runs(gt.load(snapshot))


def test_a_weight_file_that_shrinks_after_loading_is_an_error(saved):
    program = gt.load(saved)
    (saved / WEIGHTS).write_bytes(b"short")
    with pytest.raises(gt.EvalError, match="changed since the model was opened"):
        gt.run(program, X)["y"]


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        (MODEL, lambda data: data[:-9], "damaged or truncated"),
        (MODEL, lambda data: b"", "damaged or truncated"),
        (MODEL, lambda data: LFS_POINTER, "git lfs pull"),
        ("Manifest.json", lambda data: data[:20], "Manifest.json in model.mlpackage is damaged"),
        ("Manifest.json", lambda data: data.replace(b"com.apple.CoreML/", b"../../"), "outside the model's folder"),
        ("Manifest.json", lambda data: data.replace(b"CoreML/", b"Other/"), "has no Data/com.apple.Other"),
    ],
)
def test_a_damaged_package_is_refused(saved, file, damage, message):
    (saved / file).write_bytes(damage((saved / file).read_bytes()))
    with pytest.raises(gt.LoadError, match=message):
        gt.load(saved)


def test_a_zip_that_is_cut_off_too_large_or_holds_two_models_is_refused(saved, compiled, limits):
    archive = saved.parent / zipped(saved)
    with pytest.raises(gt.LoadError, match="damaged or locked zip"):
        gt.loads(archive.read_bytes()[:-30])
    with zipfile.ZipFile(archive, "a") as opened:
        opened.write(compiled / "model.mil", "model.mlmodelc/model.mil")
    with pytest.raises(gt.LoadError, match="several models"):
        gt.load(archive)
    limits.text_bytes = 100
    with pytest.raises(gt.LoadError, match=r"unpacked size of model\.mil.*gt\.limits\.text_bytes"):
        gt.load(zipped(compiled))
