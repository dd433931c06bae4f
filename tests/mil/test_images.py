import numpy as np
import pytest
from PIL import Image

import graphviz_tools as gt
from tests.mil.packages import Package, image_feature
from tests.mil.samples import COMPILED

ORANGE = Image.new("RGB", (3, 2), (200, 100, 50))


def model(layout="RGB", *, sizes=(), has_second_input=False):
    written, shape = Package(), (1, 1 if layout == "grayscale" else 3, *((None, None) if sizes else (2, 3)))
    written.op("relu", "y", "fp32", shape, x=written.input("photo", "fp32", shape, image_feature(3, 2, layout, sizes)))
    if has_second_input:
        written.input("other", "fp32", (1,))
    return gt.loads(written.specification(["y"]))


def corner(program, inputs):
    return gt.run(program, inputs)["y"][:, :, 0, 0].tolist()


# Grey is ITU-R 601 luma: 0.299 × 200 + 0.587 × 100 + 0.114 × 50.
@pytest.mark.parametrize(("layout", "pixel"), [("RGB", [200, 100, 50]), ("BGR", [50, 100, 200]), ("grayscale", [124])])
def test_an_image_is_read_in_the_declared_layout(layout, pixel, tmp_path):
    ORANGE.save(path := tmp_path / "orange.PNG")
    for given in (ORANGE, ORANGE.convert("RGBA"), path, str(path), [path], {"photo": path}):
        assert corner(model(layout), given) == [pixel]
    assert corner(model(layout, has_second_input=True), [ORANGE, [0]]) == [pixel]


def test_rows_and_columns_keep_their_places():
    cells = np.arange(6, dtype=np.uint8).reshape(2, 3)
    assert gt.run(model("grayscale"), Image.fromarray(cells))["y"].tolist() == [[cells.tolist()]]


def test_a_list_of_images_is_one_a_candidate():
    assert corner(model(), [ORANGE, Image.new("L", (3, 2), 7)]) == [[200, 100, 50], [7, 7, 7]]


def test_an_array_is_taken_as_it_is():
    assert corner(model("BGR"), np.arange(3.0).reshape(1, 3, 1, 1) * np.ones((2, 3))) == [[0, 1, 2]]


def test_a_compiled_models_layout_is_in_its_metadata(tmp_path):
    text = "program(1.3) { func main<ios18>(tensor<fp32, [1, 3, 2, 3]> y) {} -> (y); }"
    (tmp_path / "model.mil").write_text(text)
    (tmp_path / "metadata.json").write_text('[{"inputSchema": [{"name": "y", "type": "Image", "colorspace": "BGR"}]}]')
    assert corner(gt.load(tmp_path), ORANGE) == [[50, 100, 200]]


def test_a_wrong_size_names_the_allowed_one():
    with pytest.raises(gt.InputError, match=r"this one is 2 by 3.*image\.resize\(\(3, 2\)\)"):
        gt.run(model(), ORANGE.resize((2, 3)))
    with pytest.raises(gt.InputError, match=r"nearest allowed shape is \[1, 3, 20, 30\]"):
        gt.run(model(sizes=[(3, 2), (30, 20)]), ORANGE.resize((25, 25)))


def test_a_tensor_input_takes_no_image():
    with pytest.raises(gt.InputError, match="not declared as an image"):
        gt.run(gt.loads(COMPILED), ORANGE)


def test_a_file_that_is_missing_or_no_image(tmp_path):
    (tmp_path / "text.png").write_text("no image")
    for name in ("text.png", "absent.png"):
        with pytest.raises(gt.InputError, match=f"{name} cannot be read"):
            gt.run(model(), tmp_path / name)
