"""Small programs and made-up candidate tables, as paths to pass to `gt.load`, `gt.run` and `gt.debug`."""

from pathlib import Path

_FOLDER = Path(__file__).parent

ranker = _FOLDER / "ranker.mil"
"""A MIL ranker with named sub-scores, filters, a final score and an fp16 fault."""
ranker_candidates = _FOLDER / "ranker_candidates.csv"
news = _FOLDER / "news"
"""A Vespa application. Its rank profile `personal` has two phases, a tensor and an XGBoost model."""
news_result = _FOLDER / "news_result.json"
tosa_ranker = _FOLDER / "tosa_ranker.mlir"
"""An int8 TOSA ranker with named sub-scores, a filter and a final score."""
tosa_candidates = _FOLDER / "tosa_candidates.csv"
tosa_network = _FOLDER / "tosa_network"
"""A test folder: an int8 TOSA network with one wrong RESCALE, its input, and each layer's right values."""

encoder = _FOLDER / "encoder.mlpackage"
"""A tiny text encoder with random weights, converted to fp16 by coremltools, which gives NaN."""
encoder_torch_outputs = _FOLDER / "encoder_torch_outputs.npz"
"""What it gave before it was converted, for the tokens 3, 17, 9, 28 and two of padding."""
