"""The peers' side of the benchmarks. Usage: peers.py FUNCTION ARGUMENT...; prints one number."""

import os
import sys
import time


def make_table(folder, rows):
    """Write synthetic tables of 40 features: train.parquet, and test.csv, which is large enough for a steady AUC."""
    import pandas
    from sklearn.datasets import make_classification

    rows = int(rows)
    x, y = make_classification(rows + min(2 * rows, 200_000), 40, n_informative=15, weights=[0.84], flip_y=0.1, class_sep=0.7, random_state=1)
    table = pandas.DataFrame(x).add_prefix("x").assign(y=y)
    os.makedirs(folder)
    table[:rows].to_parquet(f"{folder}/train.parquet")
    table[rows:].to_csv(f"{folder}/test.csv", index=False)
    return rows


def read_table(folder):
    """Read column by column, which takes less memory than pandas would."""
    import numpy
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(f"{folder}/train.parquet")
    x = numpy.empty((file.metadata.num_rows, 40), order="F")
    for column in range(40):
        x[:, column] = file.read([f"x{column}"]).column(0).to_numpy()
    return x, file.read(["y"]).column(0).to_numpy()


def fit_forest(folder, trees):
    """Return the seconds spent fitting."""
    import pandas
    from sklearn.ensemble import RandomForestClassifier

    x, y = read_table(folder)
    start = time.perf_counter()
    forest = RandomForestClassifier(int(trees), n_jobs=int(os.environ["OMP_NUM_THREADS"]), random_state=1).fit(x, y)
    seconds = time.perf_counter() - start
    test = pandas.read_csv(f"{folder}/test.csv").drop(columns="y").to_numpy()
    pandas.Series(forest.predict_proba(test)[:, 1]).to_csv(f"{folder}/forest-scores.txt", index=False, header=False)
    return seconds


def fit_boost(folder, trees):
    """Return the seconds spent binning and fitting."""
    import lightgbm

    x, y = read_table(folder)
    start = time.perf_counter()
    booster = lightgbm.train({"objective": "binary", "verbose": -1}, lightgbm.Dataset(x, y, feature_name=[f"x{c}" for c in range(40)]), int(trees))
    seconds = time.perf_counter() - start
    booster.save_model(f"{folder}/lightgbm.txt")
    return seconds


def auc(folder, scores):
    import pandas
    from sklearn.metrics import roc_auc_score

    return roc_auc_score(pandas.read_csv(f"{folder}/test.csv", usecols=["y"]).y, pandas.read_csv(scores, header=None)[0])


def score_one_row(model, without=""):
    """Packages named in without act as if they were not installed."""
    sys.modules.update(dict.fromkeys(without.split()))
    import lightgbm
    import numpy

    booster = lightgbm.Booster(model_file=model)
    return booster.predict(numpy.ones((1, booster.num_feature())))[0]


def predict(model, rows):
    """Return the median seconds of a call on one row."""
    import lightgbm
    import numpy

    booster, times = lightgbm.Booster(model_file=model), []
    for row in numpy.loadtxt(rows)[:, None, :]:
        start = time.perf_counter()
        booster.predict(row, num_threads=1)
        times.append(time.perf_counter() - start)
    return numpy.median(times)


print(globals()[sys.argv[1]](*sys.argv[2:]))
