"""Pretrained networks in torch, each with an input to try it on. Weights come from the Hugging Face hub."""

import itertools
from typing import NamedTuple

import matplotlib.cbook
import numpy as np
import torch
from huggingface_hub import hf_hub_download
from PIL import Image
from safetensors.torch import load_file
from torch import nn
from transformers import AutoModel, AutoModelForCausalLM, AutoTokenizer

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
IMAGENET_MEAN, IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
SENTENCE = "A debugger shows what a program does, one step at a time, so that its faults can be found and mended."


class Network(NamedTuple):
    module: nn.Module
    inputs: dict[str, torch.Tensor]


class Residual(nn.Module):
    def __init__(self, channels, width):
        super().__init__()
        stride = width // channels
        self.conv1, self.bn1 = nn.Conv2d(channels, width, 3, stride, 1, bias=False), nn.BatchNorm2d(width)
        self.conv2, self.bn2 = nn.Conv2d(width, width, 3, 1, 1, bias=False), nn.BatchNorm2d(width)
        self.downsample = nn.Identity()
        if stride > 1:
            self.downsample = nn.Sequential(nn.Conv2d(channels, width, 1, stride, bias=False), nn.BatchNorm2d(width))

    def forward(self, x):
        return torch.relu(self.bn2(self.conv2(torch.relu(self.bn1(self.conv1(x))))) + self.downsample(x))


class ResNet18(nn.Module):
    """Laid out as timm's is, so that it takes those weights without timm and torchvision."""

    def __init__(self):
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64)
        self.maxpool = nn.MaxPool2d(3, 2, 1)
        self.layer1, self.layer2, self.layer3, self.layer4 = (
            nn.Sequential(Residual(max(64, width // 2), width), Residual(width, width)) for width in (64, 128, 256, 512)
        )
        self.fc = nn.Linear(512, 1000)

    def forward(self, image):
        x = self.maxpool(torch.relu(self.bn1(self.conv1(image))))
        return self.fc(self.layer4(self.layer3(self.layer2(self.layer1(x)))).mean((2, 3)))


class Encoder(nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, input_ids, attention_mask):
        return self.model(input_ids=input_ids, attention_mask=attention_mask, return_dict=False)[0]


class LanguageModel(Encoder):
    def forward(self, input_ids):
        return self.model(input_ids=input_ids, use_cache=False, return_dict=False)[0]


def portrait():
    """Matplotlib's sample photograph of Grace Hopper in uniform."""
    with matplotlib.cbook.get_sample_data("grace_hopper.jpg") as file:
        return Image.open(file).resize((224, 224))


def resnet18():
    module = ResNet18()
    module.load_state_dict(load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")))
    pixels = (np.asarray(portrait()) / 255 - IMAGENET_MEAN) / IMAGENET_DEVIATION
    return Network(module.eval(), {"image": torch.tensor(pixels.transpose(2, 0, 1)[None], dtype=torch.float32)})


def minilm_tokens():
    return AutoTokenizer.from_pretrained(MINILM)(SENTENCE, padding="max_length", max_length=128, return_tensors="pt")


def minilm():
    module, tokens = Encoder(AutoModel.from_pretrained(MINILM, attn_implementation="eager")), minilm_tokens()
    return Network(module.eval(), {name: tokens[name] for name in ("input_ids", "attention_mask")})


def distilgpt2():
    name = "distilbert/distilgpt2"
    module = LanguageModel(AutoModelForCausalLM.from_pretrained(name, attn_implementation="eager"))
    tokens = AutoTokenizer.from_pretrained(name)(SENTENCE, return_tensors="pt")
    return Network(module.eval(), {"input_ids": tokens["input_ids"]})


def palettised(network):
    """The network with each large weight rounded to 64 levels, which a palette then holds without further loss."""
    for block in list(network.module.modules()):
        # A converter would fold each batch norm into its convolution, and so move the weights off their levels.
        for (name, layer), (following, norm) in itertools.pairwise(list(block.named_children())):
            if isinstance(norm, nn.BatchNorm2d):
                setattr(block, name, nn.utils.fuse_conv_bn_eval(layer, norm))
                setattr(block, following, nn.Identity())
    for weight in network.module.parameters():
        if weight.ndim > 1:
            step = (weight.data.max() - weight.data.min()) / 62
            weight.data = torch.round(weight.data / step) * step + 0.0
    return network


NETWORKS = {"resnet18": resnet18, "minilm": minilm, "distilgpt2": distilgpt2}
