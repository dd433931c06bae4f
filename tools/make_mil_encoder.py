"""Converts a tiny text encoder with random weights into the example `encoder.mlpackage`. It needs coremltools.

The model is sound in torch. In fp16 it has two faults that real conversions have: its attention mask becomes -inf and
is multiplied by 0, and its norm squares values that fp16 can hold into values that it cannot.
"""

import shutil
from pathlib import Path

import coremltools as ct
import numpy as np
import torch
from torch import nn

EXAMPLES = Path(__file__).parent.parent / "graphviz_tools" / "examples"
VOCABULARY, WIDTH = 32, 8
TOKENS = np.int32([[3, 17, 9, 28, 0, 0]])


class Encoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.words = nn.Embedding(VOCABULARY, WIDTH)
        self.query, self.key, self.value, self.mix = (nn.Linear(WIDTH, WIDTH) for _ in range(4))
        # Trained transformers have a few channels that are far larger than the rest.
        self.mix.bias.data[2] = 300

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        words = self.words(input_ids)
        is_padding = 1.0 - attention_mask[:, None, :].float()
        penalty = is_padding * torch.finfo(torch.float32).min
        similarity = self.query(words) @ self.key(words).transpose(1, 2)
        masked = similarity + penalty
        attention = masked.softmax(-1)
        attended = attention @ self.value(words)
        hidden = words + self.mix(attended)
        squares = hidden * hidden
        variance = squares.mean(-1, keepdim=True)
        scale = torch.rsqrt(variance + 1e-6)
        normed = hidden * scale
        return normed.mean(1)


def main() -> None:
    torch.manual_seed(0)
    encoder, inputs = Encoder().eval(), {"input_ids": TOKENS, "attention_mask": (TOKENS > 0).astype(np.int32)}
    examples = tuple(map(torch.from_numpy, inputs.values()))
    model = ct.convert(
        torch.jit.trace(encoder, examples),
        inputs=[ct.TensorType(name, TOKENS.shape, np.int32) for name in inputs],
        outputs=[ct.TensorType("embedding", dtype=np.float32)],
        minimum_deployment_target=ct.target.iOS16,
        skip_model_load=True,
    )
    shutil.rmtree(EXAMPLES / "encoder.mlpackage", ignore_errors=True)
    model.save(str(EXAMPLES / "encoder.mlpackage"))
    np.savez(EXAMPLES / "encoder_torch_outputs.npz", embedding=encoder(*examples).detach().numpy())


if __name__ == "__main__":
    main()
