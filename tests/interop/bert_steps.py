"""Steps of AdamW on a BERT made of PyTorch's own transformer layers. It reads a job as JSON, and prints the weights."""

import json
import sys
from itertools import pairwise

import torch
from torch import nn

job = json.load(sys.stdin)
config, starts = job["config"], job["starts"]
given = {name: torch.tensor(values).reshape(shape) for name, (shape, values) in job["tensors"].items()}
width = config["width"]
trained = {}


def load(name, weight, bias):
    for part, values in (("weight", weight), ("bias", bias)):
        values.data.copy_(given[f"{name}.{part}"])
        trained[f"{name}.{part}"] = values.data


def loaded(name, module):
    load(name, module.weight, module.bias)
    return module


def linear(name):
    outputs, inputs = given[f"{name}.weight"].shape
    return loaded(name, nn.Linear(inputs, outputs))


def block(name):
    layer = nn.TransformerEncoderLayer(width, config["heads"], config["hidden"], 0, "gelu", config["epsilon"])
    attention = layer.self_attn
    parts = zip(attention.in_proj_weight.chunk(3), attention.in_proj_bias.chunk(3), strict=True)
    for part, pair in zip(("query", "key", "value"), parts, strict=True):
        load(f"{name}.attention.self.{part}", *pair)
    loaded(f"{name}.attention.output.dense", attention.out_proj)
    loaded(f"{name}.attention.output.LayerNorm", layer.norm1)
    loaded(f"{name}.intermediate.dense", layer.linear1)
    loaded(f"{name}.output.dense", layer.linear2)
    loaded(f"{name}.output.LayerNorm", layer.norm2)
    return layer


norm = loaded("embeddings.LayerNorm", nn.LayerNorm(width, config["epsilon"]))
body = nn.Sequential(norm, *(block(f"encoder.layer.{index}") for index in range(config["layers"])))
scorer = nn.Sequential(linear("pooler.dense"), nn.Tanh(), linear("classifier")) if "logits" in config else None
head = linear("head")
parameters = list(nn.ModuleList([body, scorer, head]).parameters())
groups = [{"params": [own], "weight_decay": 0.01 if own.dim() > 1 else 0} for own in parameters]
optimizer = torch.optim.AdamW(groups, job["rate"], (0.9, 0.99))


def loss_of(ids, targets):
    types = (torch.arange(len(ids)) > ids.index(config["tokenizer"]["last"])).long()
    table = {kind: given[f"embeddings.{kind}_embeddings.weight"] for kind in ("word", "position", "token_type")}
    rows = body(table["word"][ids] + table["position"][: len(ids)] + table["token_type"][types])
    vector = scorer(rows[0]) if scorer else nn.functional.normalize(rows.mean(0), dim=0)
    logits = head(nn.functional.pad(vector, (0, head.in_features - len(vector))))
    spans = [slice(*pair) for pair in pairwise(starts)]
    return -sum(torch.tensor(targets[span]).float() @ logits[span].log_softmax(0) for span in spans)


for _ in range(job["steps"]):
    optimizer.zero_grad()
    (sum(loss_of(**example) for example in job["batch"]) / len(job["batch"])).backward()
    nn.utils.clip_grad_norm_(parameters, 1)
    optimizer.step()
json.dump({name: values.flatten().tolist() for name, values in trained.items()}, sys.stdout)
