package trees

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/cisave/cisave/internal/testenv"
	"github.com/cisave/cisave/models"
)

type fitter func(*Data) (*models.Ensemble, error)

var learners = map[string]fitter{"forest": DefaultForest().Fit, "boost": DefaultBoost().Fit}

func fit(t *testing.T, learner fitter, data *Data) *models.Model {
	t.Helper()
	return testenv.Must(models.New(testenv.Must(learner(data))(t)))(t)
}

// noisy returns rows whose label depends on the first three features.
func noisy(rows, features int) *Data {
	random := rand.New(rand.NewPCG(1, 2))
	names := make([]string, features)
	for i := range names {
		names[i] = fmt.Sprint("x", i)
	}
	data := NewData(names)
	row := make([]float64, features)
	for range rows {
		for i := range row {
			row[i] = random.NormFloat64()
		}
		data.Add(row, row[0]+row[1]*row[2]+random.NormFloat64() > 0.5, 1)
	}
	return data
}

// Worked by hand: the prior is 1/2, so each row has a gradient of ±1/2 and a hessian of 1/4.
func TestOneBoostedTree(t *testing.T) {
	data := NewData([]string{"x"})
	for x, label := range []bool{false, false, false, true, true, true} {
		data.Add([]float64{float64(x)}, label, 1)
	}
	ensemble := testenv.Must(BoostSettings{Trees: 1, Leaves: 4, MinLeafRows: 1, LearningRate: 0.5, L2: 0.25}.Fit(data))(t)
	// Each leaf is 0.5 × ±1.5 / (0.75 + 0.25), and splitting either again gains nothing.
	if tree := ensemble.Trees[0]; !slices.Equal(tree.Leaves, []float64{-0.75, 0.75}) || tree.Splits[0].Threshold != 2.5 {
		t.Errorf("got %+v", tree)
	}
}

func TestWeightsSetTheProbability(t *testing.T) {
	data := NewData([]string{"x"})
	for range 500 {
		data.Add([]float64{0}, true, 3)
		data.Add([]float64{0}, false, 1)
		data.Add([]float64{1}, true, 1)
		data.Add([]float64{1}, false, 9)
		data.Add([]float64{1}, true, 0)
	}
	for name, learner := range learners {
		model := fit(t, learner, data)
		for x, want := range []float64{0.75, 0.1} {
			if got := model.Predict([]float64{float64(x)}); math.Abs(got-want) > 0.01 {
				t.Errorf("%s at %d: got %v, want %v", name, x, got, want)
			}
		}
	}
}

func TestMissingValuesGoWhereTheyBelong(t *testing.T) {
	for _, labels := range [][3]bool{{false, false, true}, {true, false, true}, {false, true, true}, {true, true, false}} {
		data := NewData([]string{"x"})
		values := []float64{0, 1, math.NaN()}
		for i := range 300 {
			data.Add(values[i%3:i%3+1], labels[i%3], 1)
		}
		for name, learner := range learners {
			model := fit(t, learner, data)
			for i, label := range labels {
				if got := model.Predict(values[i : i+1]); (label && got < 0.99) || (!label && got > 0.01) {
					t.Errorf("%s with labels %v gives %v at %v", name, labels, got, values[i])
				}
			}
		}
	}
}

func TestSameBytesAtAnyThreadCount(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	data := noisy(20000, 4)
	forest := ForestSettings{Trees: 8, MinLeafRows: 1, Seed: 7}
	boost := DefaultBoost()
	boost.Trees = 8
	text := func(learner fitter, threads int) []byte {
		runtime.GOMAXPROCS(threads)
		return fit(t, learner, data).Text()
	}
	for _, learner := range []fitter{forest.Fit, boost.Fit} {
		if !bytes.Equal(text(learner, 1), text(learner, 5)) {
			t.Error("the model depends on the number of threads")
		}
	}
	reseeded := forest
	reseeded.Seed++
	if bytes.Equal(text(forest.Fit, 1), text(reseeded.Fit, 1)) {
		t.Error("the seed changes nothing")
	}
}

func TestColumnOrderDoesNotMatter(t *testing.T) {
	data := noisy(200, 5)
	reversed := noisy(200, 5)
	slices.Reverse(reversed.Features)
	slices.Reverse(reversed.columns)
	for name, learner := range learners {
		if a, b := fit(t, learner, data).Predict([]float64{1, 0, -1, 2, 0.5}), fit(t, learner, reversed).Predict([]float64{0.5, 2, -1, 0, 1}); a != b {
			t.Errorf("%s gives %v, and %v with its columns reversed", name, a, b)
		}
	}
}

func TestLimitsAreKept(t *testing.T) {
	data := noisy(2000, 6)
	for _, c := range []struct {
		learner   fitter
		maxLeaves int
	}{
		{ForestSettings{Trees: 3, MaxDepth: 3, MinLeafRows: 1}.Fit, 8},
		{ForestSettings{Trees: 3, MinLeafRows: 200}.Fit, 10},
		{BoostSettings{Trees: 3, Leaves: 5, MinLeafRows: 1, LearningRate: 0.1}.Fit, 5},
		{BoostSettings{Trees: 3, Leaves: 31, MaxDepth: 2, MinLeafRows: 1, LearningRate: 0.1}.Fit, 4},
	} {
		for _, tree := range testenv.Must(c.learner(data))(t).Trees {
			if len(tree.Leaves) > c.maxLeaves || len(tree.Leaves) < 2 {
				t.Errorf("a tree has %d leaves, want 2 to %d", len(tree.Leaves), c.maxLeaves)
			}
		}
	}
}

func TestEdgesRiseAndSeparateFewValues(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		value := rapid.OneOf(rapid.Just(0.0), rapid.Float64Range(-aboveAll, aboveAll))
		size := rapid.IntRange(0, 1000).Draw(t, "size")
		values := slices.Sorted(slices.Values(rapid.SliceOfN(value, size, size).Draw(t, "values")))
		edges := chooseEdges(values)
		distinct := len(slices.Compact(values))
		if len(edges) >= missingBin || !slices.IsSorted(edges) || (distinct <= missingBin && len(slices.Compact(edges)) != max(distinct-1, 0)) {
			t.Fatalf("%d distinct values give the edges %v", distinct, edges)
		}
	})
}

func TestMonotoneFeaturesNeverTurnBack(t *testing.T) {
	settings := DefaultBoost()
	settings.Monotone = []int{1, -1, 0, 0}
	free := fit(t, DefaultBoost().Fit, noisy(2000, 4))
	bound := fit(t, settings.Fit, noisy(2000, 4))
	turnsBack := func(model *models.Model) (count int) {
		random := rand.New(rand.NewPCG(3, 4))
		for range 2000 {
			row := []float64{random.NormFloat64(), random.NormFloat64(), random.NormFloat64(), random.NormFloat64()}
			before := model.Predict(row)
			row[0], row[1] = row[0]+random.Float64()/4, row[1]-random.Float64()/4
			if model.Predict(row) < before {
				count++
			}
		}
		return count
	}
	if rise := bound.Predict([]float64{2, 0, 0, 0}) - bound.Predict([]float64{-2, 0, 0, 0}); turnsBack(bound) > 0 || turnsBack(free) == 0 || rise < 0.5 {
		t.Errorf("%d predictions turn back, and %d without the constraint; the first feature adds %v", turnsBack(bound), turnsBack(free), rise)
	}
}

func TestCountingIsTheSameOnEveryProcessor(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	bins := make([]quad, 999)
	stats := make([]rowStat, 300)
	rows := make([]int32, 300)
	for i := range rows {
		rows[i] = random.Int32N(999)
		stats[i] = rowStat{random.NormFloat64(), random.Float64()}
		bins[rows[i]] = quad{uint8(random.IntN(256)), uint8(i % 2), missingBin, 0}
	}
	for n := range len(rows) {
		var got, want [4]histogram
		count(&got, bins, rows[:n], stats)
		countPortably(&want, bins, rows[:n], stats)
		if got != want {
			t.Fatalf("%d rows give other sums", n)
		}
	}
}
