"""TF-IDF baselines with scikit-learn: python3 tfidf.py TRAIN.csv TEST.csv prints their accuracies as JSON."""

import csv
import json
import sys

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC


def read(path):
    with open(path, encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [row["text"] for row in rows], [row["label"] for row in rows]


def accuracy(model):
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    return make_pipeline(make_union(words, characters), model).fit(*read(sys.argv[1])).score(*read(sys.argv[2]))


print(
    json.dumps(
        {"svm": accuracy(LinearSVC(random_state=0)), "logistic": accuracy(LogisticRegression(C=20, max_iter=300))}
    )
)
