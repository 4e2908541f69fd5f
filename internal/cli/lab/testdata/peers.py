"""Independent libraries' side of peers_test.go. Usage: peers.py FUNCTION ARGUMENT...; prints JSON."""

import glob
import importlib.util
import json
import sys

import numpy as np
import pandas as pd


def make_tables(folder):
    """Write synthetic training and held-out tables with gaps, skew, ties and weights."""
    from sklearn.datasets import make_classification

    x, y = make_classification(26000, 16, n_informative=8, weights=[0.8], flip_y=0.1, class_sep=0.7, random_state=1)
    random = np.random.default_rng(1)
    x[:, 0] = np.exp(x[:, 0])
    x[:, 1] = np.round(x[:, 1])
    x[:, 2] = np.maximum(x[:, 2], 0)
    x[random.random(len(y)) < 0.2, 3] = np.nan
    x[random.random(len(y)) < 0.1 + 0.2 * y, 4] = np.nan
    table = pd.DataFrame(x).add_prefix("x").assign(y=y, w=random.uniform(0.5, 2, len(y)))
    table[:6000].to_parquet(f"{folder}/train.parquet")
    table[6000:].to_csv(f"{folder}/test.csv", index=False)


def compare_learner(folder, learner):
    """Compare our model.txt and scores.txt with LightGBM's reading of them, and with a peer's own model."""
    import lightgbm
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.metrics import roc_auc_score

    train = pd.read_parquet(f"{folder}/train.parquet")
    test = pd.read_csv(f"{folder}/test.csv", float_precision="round_trip")
    names = [name for name in train if name.startswith("x")]
    peer = RandomForestClassifier(random_state=1) if learner == "forest" else lightgbm.LGBMClassifier(verbose=-1)
    peer.fit(train[names], train.y, sample_weight=train.w)
    ours = np.loadtxt(f"{folder}/scores.txt")
    return {
        "Difference": abs(lightgbm.Booster(model_file=f"{folder}/model.txt").predict(test[names]) - ours).max(),
        "Ours": roc_auc_score(test.y, ours),
        "Peer": roc_auc_score(test.y, peer.predict_proba(test[names])[:, 1]),
    }


def predict_randomly(model, rows):
    """Write random rows for a model, and return LightGBM's predictions."""
    import lightgbm

    booster = lightgbm.Booster(model_file=model)
    random = np.random.default_rng(1)
    x = np.floor(np.exp(random.normal(0, 2, (300, booster.num_feature()))))
    x[random.random(x.shape) < 0.1] = np.nan
    pd.DataFrame(x, columns=booster.feature_name()).to_csv(rows, index=False)
    return booster.predict(x).tolist()


def contribute(model, rows):
    """Return LightGBM's contributions for each row of a table."""
    import lightgbm

    table = pd.read_csv(rows, float_precision="round_trip")
    return lightgbm.Booster(model_file=model).predict(table.to_numpy(dtype=float), pred_contrib=True).tolist()


def fit_gate(table, model):
    """Fit a gate on the table that `features --training gate` wrote, and return the table's other columns."""
    import lightgbm
    import pyarrow.parquet

    features = json.loads(pyarrow.parquet.read_metadata(table).metadata[b"cisave.features"])
    rows = pd.read_parquet(table)
    learner = lightgbm.LGBMClassifier(n_estimators=10, verbose=-1, n_jobs=1)
    learner.fit(rows[features], rows.failed, sample_weight=rows.weight).booster_.save_model(model)
    return [column for column in rows.columns if column not in features]


def score_risks(risks):
    """Return scikit-learn's AUC and log loss for the risks that eval wrote."""
    from sklearn.metrics import log_loss, roc_auc_score

    rows = pd.read_csv(risks).query("risk == risk and not excused")
    return [roc_auc_score(rows.failed, rows.risk), log_loss(rows.failed, rows.risk)]


def count_rows(data):
    """Count builds, commits and changed files with pandas, then with DuckDB."""
    import duckdb

    builds = pd.read_parquet(f"{data}/builds.parquet")
    commits = pd.read_parquet(f"{data}/commits")
    assert builds.started_at.dt.year.min() == commits.committed_at.dt.year.min() == 2020
    build_count = f"select count(*) from '{data}/builds.parquet'"
    sql = f"select ({build_count}), count(*), sum(len(files))::int from '{data}/commits/*.parquet'"
    return [[len(builds), len(commits), int(commits.files.map(len).sum())], duckdb.sql(sql).fetchone()]


def to_parquet(source, folder):
    """Save a build table as pandas, Spark and DuckDB would."""
    import duckdb

    table = pd.read_csv(source, parse_dates=["gh_build_started_at"])
    table.to_parquet(f"{folder}/pandas.parquet")
    table["tr_log_tests_failed"] = table.tr_log_tests_failed.str.split("#")
    table.to_parquet(f"{folder}/spark.parquet", use_deprecated_int96_timestamps=True)
    with_decimals = f"select * replace (tr_duration::decimal(30, 2) as tr_duration) from '{source}'"
    duckdb.sql(f"copy ({with_decimals}) to '{folder}/duckdb.parquet'")
    return glob.glob(f"{folder}/*.parquet")


def train_gate(features, library, out):
    """Train a gate on the feature table, and return its risk for each row."""
    import lightgbm
    import xgboost

    table = pd.read_parquet(features)
    x = table.drop(columns=["project", "build", "failed"]).iloc[:, ::-1]
    if library == "lightgbm":
        model = lightgbm.LGBMClassifier(n_estimators=20, verbose=-1).fit(x, table.failed)
        model.booster_.save_model(out)
    else:
        model = xgboost.XGBClassifier(n_estimators=20).fit(x, table.failed)
        model.get_booster().save_model(out)
    return model.predict_proba(x)[:, 1].tolist()


def load(scorer):
    spec = importlib.util.spec_from_file_location("scorer", scorer)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def score_decisions(scorer, decisions, builds):
    return load(scorer).score(decisions, builds)


def score_orders(scorer, results, orders):
    areas = load(scorer).score(results, orders)
    selections = load(scorer).selection(results, orders)
    return {name: areas[name] + selections[name] for name in selections}


if __name__ == "__main__":
    sys.dont_write_bytecode = True
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
