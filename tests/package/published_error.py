"""Checks a UCR set's error under its published window: published_error.py TABLE FOLDER."""

import csv
import sys
from pathlib import Path

import warpkin
from warpkin.neighbors import KNeighborsClassifier

table, folder = map(Path, sys.argv[1:])
with table.open() as file:
    rows = csv.DictReader(file, delimiter="\t")
    published = next(row for row in rows if row["name"] == folder.name)

train = warpkin.read_series(folder / f"{folder.name}_TRAIN.tsv")
test = warpkin.read_series(folder / f"{folder.name}_TEST.tsv")
model = KNeighborsClassifier(window=f"{published['window_percent']}%").fit(train, train.labels)
error = f"{1 - model.score(test, test.labels):.4f}"
print(f"{folder.name}: error {error}, published {published['window_error']}")
sys.exit(error != published["window_error"])
