package compare

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/testenv"
)

var nearly = cmp.Options{cmpopts.EquateApprox(1e-9, 1e-12), cmpopts.EquateNaNs()}

func TestByHand(t *testing.T) {
	nan := math.NaN()
	first := Test{P: 0.01}
	second := Test{P: 0.04}
	third := Test{P: 0.03}
	Holm([]*Test{&first, &second, {P: nan}, &third})
	for name, c := range map[string][2]Test{
		// The ranks are 1, -2, 3 and 4. Three of the 16 ways to sign them have a negative sum of at most 2.
		"paired":       {Paired([]float64{1, 0, 3, 4, 5, nan}, []float64{0, 2, 0, 0, 5, 1}), {6.0 / 16, 0.6}},
		"all equal":    {Paired([]float64{1, 2}, []float64{1, 2}), {1, 0}},
		"one project":  {Paired([]float64{1}, []float64{2}), {nan, nan}},
		"equal groups": {Unpaired([]float64{1, 1}, []float64{1, 1}), {1, 0}},
		"least":        {first, {P: 0.03}}, "middle": {third, {P: 0.06}}, "greatest": {second, {P: 0.06}},
	} {
		if !cmp.Equal(c[0], c[1], nearly) {
			t.Errorf("%s: got %v, want %v", name, c[0], c[1])
		}
	}
	if got := NewBootstrap(5, 1).Median([]float64{4, nan, 1, 10, 2}); got[0] != 3 || !math.IsNaN(got[1]) {
		t.Errorf("four values give %v", got[:2])
	}
}

func TestAgainstSciPy(t *testing.T) {
	const script = `
import json, sys, numpy as np
from scipy import stats
a, b = map(np.array, json.loads(sys.argv[1]))
u, median = stats.mannwhitneyu(a, b[:40], method="asymptotic"), lambda a, b, axis: np.median(a, axis) - np.median(b, axis)
few = stats.wilcoxon(a[:12], b[:12], method=stats.PermutationMethod(n_resamples=np.inf))
interval = stats.bootstrap((a, b), median, paired=True, method="percentile", rng=1).confidence_interval
print(json.dumps([stats.wilcoxon(a, b, method="asymptotic").pvalue, few.pvalue, u.pvalue, 2 * u.statistic / (len(a) * 40) - 1, *interval]))`
	var a, b []float64
	for random := rand.New(rand.NewPCG(1, 0)); len(a) < 100; {
		shared := 20 * random.NormFloat64()
		a = append(a, math.Round(shared+5*random.NormFloat64()+2))
		b = append(b, math.Round(shared+5*random.NormFloat64()))
	}
	want := clitest.Decode[[]float64](t, testenv.Python(t, "-c", script, string(testenv.Must(json.Marshal([][]float64{a, b}))(t))))
	unpaired := Unpaired(a, b[:40])
	bootstrap := NewBootstrap(len(a), 1)
	if diff := cmp.Diff(want[:4], []float64{Paired(a, b).P, Paired(a[:12], b[:12]).P, unpaired.P, unpaired.Effect}, nearly); diff != "" {
		t.Error(diff)
	}
	// The draws are others, and the medians move in halves.
	if low, high := bootstrap.Median(a).Minus(bootstrap.Median(b)).Interval(); math.Abs(low-want[4]) > 0.5 || math.Abs(high-want[5]) > 0.5 {
		t.Errorf("the interval is %v to %v, want %v", low, high, want[4:])
	}
}
