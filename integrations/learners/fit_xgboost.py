"""A learner for `cisave-lab train --learner 'python fit_xgboost.py {rows} {model}'`. Copy it and change it."""

import json
import sys

import pyarrow.parquet
import xgboost


def fit(rows_file: str, model_file: str) -> None:
    """Fit XGBoost with its default settings, under cisave's monotone constraints."""
    metadata = pyarrow.parquet.read_metadata(rows_file).metadata
    features = json.loads(metadata[b"cisave.features"])
    monotone = json.loads(metadata[b"cisave.monotone"])
    rows = pyarrow.parquet.read_table(rows_file).to_pandas()

    model = xgboost.XGBClassifier(monotone_constraints=tuple(monotone))
    model.fit(rows[features], rows["failed"], sample_weight=rows["weight"])
    model.get_booster().save_model(model_file)


if __name__ == "__main__":
    fit(sys.argv[1], sys.argv[2])
