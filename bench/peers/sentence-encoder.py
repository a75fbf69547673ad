"""Two threads of PyTorch.

`head TRAIN.csv` fits a classifier on frozen vectors. `tune TRAIN.csv ROWS` prints µs a token.
"""

import csv
import sys
import time

import torch
from sentence_transformers import SentenceTransformer
from sklearn.linear_model import LogisticRegression

BATCH = 32

torch.set_num_threads(2)
model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
with open(sys.argv[2], encoding="utf-8") as file:
    rows = list(csv.DictReader(file))
texts, labels = ([row[column] for row in rows] for column in ("text", "label"))

if sys.argv[1] == "head":
    LogisticRegression(C=30, max_iter=1000).fit(model.encode(texts, normalize_embeddings=True), labels)
else:
    bert, head = model[0].auto_model, torch.nn.Linear(384, 32)
    bert.embeddings.requires_grad_(False)
    optimizer = torch.optim.AdamW([*bert.parameters(), *head.parameters()], 1e-4, fused=True)
    # Texts of like length share a batch, so that PyTorch pads little.
    texts = sorted(texts[: int(sys.argv[3])], key=len)
    batches = [
        model.tokenizer(texts[at : at + BATCH], padding=True, return_tensors="pt") for at in range(0, len(texts), BATCH)
    ]
    began = time.perf_counter()
    for batch in batches:
        pooled = (bert(**batch).last_hidden_state * batch["attention_mask"][..., None]).sum(1)
        optimizer.zero_grad()
        head(torch.nn.functional.normalize(pooled)).log_softmax(1)[:, 0].mean().neg().backward()
        torch.nn.utils.clip_grad_norm_(bert.parameters(), 1)
        optimizer.step()
    print(1e6 * (time.perf_counter() - began) / sum(int(batch["attention_mask"].sum()) for batch in batches))
