"""Prints SciPy's results for the two samples that the first argument holds as JSON."""
import json
import sys

import numpy as np
from scipy import stats

a, b = map(np.array, json.loads(sys.argv[1]))


def median_difference(first, second, axis):
    return np.median(first, axis) - np.median(second, axis)


exact = stats.PermutationMethod(n_resamples=np.inf)
unpaired = stats.mannwhitneyu(a, b[:40], method="asymptotic")
interval = stats.bootstrap((a, b), median_difference, paired=True, method="percentile", rng=1).confidence_interval
results = {
    "PairedP": stats.wilcoxon(a, b, method="asymptotic").pvalue,
    "ExactPairedP": stats.wilcoxon(a[:12], b[:12], method=exact).pvalue,
    "Unpaired": {"P": unpaired.pvalue, "Effect": 2 * unpaired.statistic / (len(a) * 40) - 1},
    "Low": interval.low,
    "High": interval.high,
}
print(json.dumps(results))
