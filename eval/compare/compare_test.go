package compare

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cisave/cisave/internal/testenv"
)

var (
	nan    = math.NaN()
	nearly = cmp.Options{cmpopts.EquateApprox(1e-9, 1e-12), cmpopts.EquateNaNs()}
)

func TestRankTestsByHand(t *testing.T) {
	cases := []struct {
		name      string
		got, want Test
	}{
		{
			// The ranks are 1, -2, 3 and 4. Three of the 16 ways to sign them have a negative sum of at most 2.
			name: "paired",
			got:  Paired([]float64{1, 0, 3, 4, 5, nan}, []float64{0, 2, 0, 0, 5, 1}),
			want: Test{P: 6.0 / 16, Effect: 0.6},
		},
		{name: "all equal", got: Paired([]float64{1, 2}, []float64{1, 2}), want: Test{P: 1}},
		{name: "one project", got: Paired([]float64{1}, []float64{2}), want: Test{P: nan, Effect: nan}},
		{name: "equal groups", got: Unpaired([]float64{1, 1}, []float64{1, 1}), want: Test{P: 1}},
	}
	for _, c := range cases {
		if !cmp.Equal(c.got, c.want, nearly) {
			t.Errorf("%s: got %v, want %v", c.name, c.got, c.want)
		}
	}
}

func TestHolmByHand(t *testing.T) {
	tests := []*Test{{P: 0.01}, {P: 0.04}, {P: nan}, {P: 0.03}}
	Holm(tests)
	want := []*Test{{P: 0.03}, {P: 0.06}, {P: nan}, {P: 0.06}}
	if diff := cmp.Diff(want, tests, nearly); diff != "" {
		t.Error(diff)
	}
}

func TestTooFewProjectsGiveAMedianButNoResamples(t *testing.T) {
	medians := NewBootstrap(5, 1).Median([]float64{4, nan, 1, 10, 2})
	if medians[0] != 3 || !math.IsNaN(medians[1]) {
		t.Errorf("four values give %v", medians[:2])
	}
}

func TestAgainstSciPy(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var a, b []float64
	for range 100 {
		shared := 20 * random.NormFloat64()
		a = append(a, math.Round(shared+5*random.NormFloat64()+2))
		b = append(b, math.Round(shared+5*random.NormFloat64()))
	}

	type results struct {
		PairedP, ExactPairedP float64
		Unpaired              Test
		Low, High             float64
	}
	samples := testenv.Must(json.Marshal([][]float64{a, b}))(t)
	printed := testenv.Python(t, filepath.Join("testdata", "peers.py"), string(samples))
	var want results
	testenv.Check(t, json.Unmarshal([]byte(printed), &want))

	got := results{PairedP: Paired(a, b).P, ExactPairedP: Paired(a[:12], b[:12]).P, Unpaired: Unpaired(a, b[:40])}
	if diff := cmp.Diff(want, got, nearly, cmpopts.IgnoreFields(results{}, "Low", "High")); diff != "" {
		t.Error(diff)
	}

	// SciPy draws other resamples, and a median of whole numbers moves in steps of one half.
	resamples := NewBootstrap(len(a), 1)
	low, high := resamples.Median(a).Minus(resamples.Median(b)).Interval()
	if math.Abs(low-want.Low) > 0.5 || math.Abs(high-want.High) > 0.5 {
		t.Errorf("the interval is %v to %v, want %v to %v", low, high, want.Low, want.High)
	}
}
