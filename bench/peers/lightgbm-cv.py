"""Prints the seconds and test log loss of LightGBM, with four-fold cross-validation and a final fit.

python3 bench/peers/lightgbm-cv.py TRAIN.csv TEST.csv LABEL THREADS [COLUMN_TO_IGNORE...]
"""

import json
import sys
import time

import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_predict

train_file, test_file, label, threads, *ignored = sys.argv[1:]


def read(file):
    table = pd.read_csv(file, na_values=[" "]).drop(columns=ignored)
    labels = table.pop(label)
    words = table.select_dtypes(exclude="number").columns
    return table.astype({name: "category" for name in words}), labels


start = time.perf_counter()
rows, labels = read(train_file)
model = LGBMClassifier(n_jobs=int(threads), verbose=-1)
cross_val_predict(model, rows, labels, cv=4, method="predict_proba")
model.fit(rows, labels)
seconds = time.perf_counter() - start

test_rows, test_labels = read(test_file)
print(json.dumps({"seconds": seconds, "log_loss": log_loss(test_labels, model.predict_proba(test_rows))}))
