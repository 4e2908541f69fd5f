"""The peers' side of the benchmarks. Usage: peers.py FUNCTION ARGUMENT...; prints what the function returns.

Each function imports its own libraries, since the time and memory of the whole process are measured.
"""

import os
import sys
import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from numpy import float64, int64
    from numpy.typing import NDArray
    from pandas import DataFrame

FEATURES = [f"x{column}" for column in range(40)]


def synthetic_rows(count: int) -> "DataFrame":
    import pandas
    from sklearn.datasets import make_classification

    values, labels = make_classification(
        count, len(FEATURES), n_informative=15, weights=[0.84], flip_y=0.1, class_sep=0.7, random_state=1
    )
    return pandas.DataFrame(values, columns=FEATURES).assign(y=labels)


def make_rows(file: str, row_count: str) -> float:
    """Write a synthetic table without labels."""
    synthetic_rows(int(row_count)).drop(columns="y").to_csv(file, index=False)
    return int(row_count)


def make_table(folder: str, row_count: str) -> float:
    """Write two synthetic tables: train.parquet, and test.csv, which is large enough for a steady AUC."""
    rows = int(row_count)
    table = synthetic_rows(rows + min(2 * rows, 200_000))
    os.makedirs(folder)
    table[:rows].to_parquet(f"{folder}/train.parquet")
    table[rows:].to_csv(f"{folder}/test.csv", index=False)
    return rows


def read_table(folder: str) -> "tuple[NDArray[float64], NDArray[int64]]":
    """Read the training rows column by column, which takes less memory than pandas would."""
    import numpy
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(f"{folder}/train.parquet")
    values = numpy.empty((file.metadata.num_rows, len(FEATURES)), order="F")
    for column, name in enumerate(FEATURES):
        values[:, column] = file.read([name]).column(0).to_numpy()
    return values, file.read(["y"]).column(0).to_numpy()


def fit_forest(folder: str, trees: str) -> float:
    """Return the seconds spent fitting, and write the scores of the test rows."""
    import pandas
    from sklearn.ensemble import RandomForestClassifier

    values, labels = read_table(folder)
    threads = int(os.environ["OMP_NUM_THREADS"])
    start = time.perf_counter()
    forest = RandomForestClassifier(int(trees), n_jobs=threads, random_state=1).fit(values, labels)
    seconds = time.perf_counter() - start

    test = pandas.read_csv(f"{folder}/test.csv").drop(columns="y").to_numpy()
    scores = pandas.Series(forest.predict_proba(test)[:, 1])
    scores.to_csv(f"{folder}/forest-scores.txt", index=False, header=False)
    return seconds


def fit_boost(folder: str, trees: str) -> float:
    """Return the seconds spent binning and fitting, and write the model."""
    import lightgbm

    values, labels = read_table(folder)
    start = time.perf_counter()
    dataset = lightgbm.Dataset(values, labels, feature_name=FEATURES)
    booster = lightgbm.train({"objective": "binary", "verbose": -1}, dataset, int(trees))
    seconds = time.perf_counter() - start
    booster.save_model(f"{folder}/lightgbm.txt")
    return seconds


def auc(folder: str, scores_file: str) -> float:
    """Return the AUC of a file with a score for each test row."""
    import pandas
    from sklearn.metrics import roc_auc_score

    labels = pandas.read_csv(f"{folder}/test.csv", usecols=["y"]).y
    scores = pandas.read_csv(scores_file, header=None)[0]
    return float(roc_auc_score(labels, scores))


def score_one_row(model: str, without: str = "") -> float:
    """Load a model and score one row. The packages named in `without` act as if they were not installed."""
    sys.modules.update(dict.fromkeys(without.split()))  # type: ignore[arg-type]
    import lightgbm
    import numpy

    booster = lightgbm.Booster(model_file=model)
    row = numpy.ones((1, booster.num_feature()))
    return float(numpy.asarray(booster.predict(row))[0])


def read_rows(file: str) -> "NDArray[float64]":
    import numpy
    import pyarrow.csv

    table = pyarrow.csv.read_csv(file)
    return numpy.column_stack([table[name].to_numpy() for name in FEATURES])


def score_table(model: str, file: str) -> str:
    """Return a probability on each line. LightGBM starts faster without the packages that it does not need."""
    sys.modules.update(dict.fromkeys(["sklearn", "matplotlib", "dask"]))  # type: ignore[arg-type]
    import lightgbm
    import numpy

    scores = lightgbm.Booster(model_file=model).predict(read_rows(file))
    return "\n".join(map(repr, numpy.asarray(scores).tolist()))


def predict_array(model: str, file: str) -> float:
    """Return the seconds of one call on all rows."""
    import lightgbm

    booster = lightgbm.Booster(model_file=model)
    rows = read_rows(file)
    start = time.perf_counter()
    booster.predict(rows, num_threads=1)
    return time.perf_counter() - start


def predict(model: str, rows_file: str) -> float:
    """Return the median seconds of a call on one row."""
    import lightgbm
    import numpy

    booster = lightgbm.Booster(model_file=model)
    times = []
    for values in numpy.loadtxt(rows_file):
        row = values.reshape(1, -1)
        start = time.perf_counter()
        booster.predict(row, num_threads=1)
        times.append(time.perf_counter() - start)
    return float(numpy.median(times))


if __name__ == "__main__":
    function, *arguments = sys.argv[1:]
    print(globals()[function](*arguments))
