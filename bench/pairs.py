"""RapidFuzz's ratios with a logistic regression: python3 pairs.py TRAIN.csv TEST.csv LABEL LEFT:RIGHT...

Prints the test rows' probabilities, the seconds of training and the microseconds of one answer, as JSON.
"""

import csv
import json
import sys
import time

from rapidfuzz import fuzz, utils
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

RATIOS = [
    fuzz.ratio,
    fuzz.partial_ratio,
    fuzz.token_sort_ratio,
    fuzz.token_set_ratio,
    fuzz.WRatio,
]
train, test, label, *names = sys.argv[1:]
PAIRS = [name.split(":") for name in names]


def read(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def features(row):
    found = []
    for left, right in PAIRS:
        first, second = row[left], row[right]
        found.append(float(not first or not second))
        if left.endswith("price"):
            found.append(
                abs(float(first) - float(second)) / (max(float(first), float(second)) or 1) if first and second else 0
            )
        else:
            found.extend(ratio(first, second, processor=utils.default_process) for ratio in RATIOS)
    return found


rows, others = read(train), read(test)
start = time.perf_counter()
model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
model.fit([features(row) for row in rows], [row[label] == "yes" for row in rows])
fitted = time.perf_counter()
# In one batch, which spares it scikit-learn's cost for each call.
probabilities = model.predict_proba([features(row) for row in others])[:, 1].tolist()
micros = 1e6 * (time.perf_counter() - fitted) / len(others)
print(json.dumps({"probabilities": probabilities, "seconds": fitted - start, "micros": micros}))
