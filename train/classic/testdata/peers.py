"""Prints scikit-learn's probabilities for each row of a table, by learner."""
import json
import sys

import numpy as np
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

with open(sys.argv[1]) as file:
    table = json.load(file)
rows = np.repeat(table["Rows"], table["Counts"], axis=0)
labels = np.repeat(table["Labels"], table["Counts"])
learners = {
    "logistic": LogisticRegression(tol=1e-10, max_iter=1000),
    "adaboost": AdaBoostClassifier(random_state=1),
    "perceptron": MLPClassifier(random_state=1),
    "perceptron again": MLPClassifier(random_state=2),
    "forest again": RandomForestClassifier(random_state=2),
    "forest": RandomForestClassifier(random_state=1),
}

probabilities = {}
for name, learner in learners.items():
    learner.fit(rows, labels)
    probabilities[name] = learner.predict_proba(table["Rows"])[:, 1].tolist()
print(json.dumps(probabilities))
