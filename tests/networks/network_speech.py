"""The corpus's Silero voice detector, as Apple's compiler wrote it, against its authors' torch model on speech."""

import importlib.metadata
import subprocess
import wave

import numpy as np
import pytest
import torch

import graphviz_tools as gt
from tests.corpus import CORPUS

RATE, CHUNK, CONTEXT = 16_000, 512, 64


@pytest.fixture(scope="module")
def chunks(tmp_path_factory):
    """Synthesised speech between two half seconds of faint hiss.

    The converted model adds 6e-8 under a square root and its source does not, so they hear exact zeros differently.
    """
    path = tmp_path_factory.mktemp("speech") / "speech.wav"
    subprocess.run(["espeak-ng", "-w", path, "Step through the program, and look at every value."], check=True)
    with wave.open(str(path)) as file:
        samples, rate = np.frombuffer(file.readframes(file.getnframes()), "<i2") / 2**15, file.getframerate()
    speech = np.interp(np.arange(0, len(samples), rate / RATE), np.arange(len(samples)), samples)
    audio = np.pad(speech, RATE // 2)
    audio = (audio + np.random.default_rng(0).normal(0, 0.003, len(audio))).astype(np.float32)
    return audio[: len(audio) // CHUNK * CHUNK].reshape(-1, CHUNK)


def upstream(chunks):
    # The file is loaded directly, because importing the package needs torchaudio.
    model = torch.jit.load(importlib.metadata.distribution("silero-vad").locate_file("silero_vad/data/silero_vad.jit"))
    with torch.no_grad():
        return np.array([model(torch.from_numpy(chunk)[None], RATE).item() for chunk in chunks])


def ours(chunks, precision):
    program, probabilities = gt.load(CORPUS / "mil" / "real" / "silero_vad"), []
    audio, hidden, cell = np.zeros(CONTEXT), np.zeros((1, 128)), np.zeros((1, 128))
    for chunk in chunks:
        audio = np.concatenate([audio[-CONTEXT:], chunk])
        inputs = {"audio_input": audio[None], "hidden_state": hidden, "cell_state": cell}
        trace = gt.run(program, inputs, precision=precision)
        hidden, cell = trace["new_hidden_state"], trace["new_cell_state"]
        probabilities.append(trace["vad_output"].item())
    return np.array(probabilities)


@pytest.mark.parametrize("precision", ["declared", "fp32"])
def test_speech_probabilities_match_chunk_by_chunk(chunks, precision):
    expected = upstream(chunks)
    assert expected[:10].max() < 0.1 < 0.9 < np.median(expected[20:-30])
    # The weights are stored in fp16, so even a run in fp32 is only near.
    print(abs(ours(chunks, precision) - expected).max())
    np.testing.assert_allclose(ours(chunks, precision), expected, atol=0.01)
