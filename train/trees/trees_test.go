package trees

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/cisave/cisave/internal/testenv"
	"github.com/cisave/cisave/models"
)

// The tests in this file hold for both learners.
var learners = map[string]Learner{"forest": DefaultForest(), "boost": DefaultBoost()}

func fit(t *testing.T, learner Learner, data *Data) *models.Model {
	t.Helper()
	ensemble := testenv.Must(learner.Fit(data))(t)
	return testenv.Must(models.New(ensemble))(t)
}

// noisyData returns rows whose label depends on the first three features.
func noisyData(rows, features int) *Data {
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
		label := row[0]+row[1]*row[2]+random.NormFloat64() > 0.5
		data.Add(row, label, 1)
	}
	return data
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
			got := model.Predict([]float64{float64(x)})
			if math.Abs(got-want) > 0.01 {
				t.Errorf("%s at %d: got %v, want %v", name, x, got, want)
			}
		}
	}
}

func TestMissingValuesGoWhereTheyBelong(t *testing.T) {
	rows := [][]float64{{0}, {1}, {math.NaN()}}
	labellings := [][]bool{{false, false, true}, {true, false, true}, {false, true, true}, {true, true, false}}
	for _, labels := range labellings {
		data := NewData([]string{"x"})
		for range 100 {
			for i, row := range rows {
				data.Add(row, labels[i], 1)
			}
		}
		for name, learner := range learners {
			model := fit(t, learner, data)
			for i, label := range labels {
				got := model.Predict(rows[i])
				if (label && got < 0.99) || (!label && got > 0.01) {
					t.Errorf("%s with labels %v gives %v at %v", name, labels, got, rows[i])
				}
			}
		}
	}
}

func TestSameBytesAtAnyThreadCount(t *testing.T) {
	original := runtime.GOMAXPROCS(0)
	defer runtime.GOMAXPROCS(original)
	// Boosting shares groups of features among threads, so there must be more than one group.
	data := noisyData(20000, groupSize+1)
	modelText := func(learner Learner, threads int) []byte {
		runtime.GOMAXPROCS(threads)
		return fit(t, learner, data).Text()
	}

	forest := ForestSettings{Trees: 8, MinLeafRows: 1, Seed: 7}
	boost := DefaultBoost()
	boost.Trees = 8
	for _, learner := range []Learner{forest, boost} {
		if !bytes.Equal(modelText(learner, 1), modelText(learner, 5)) {
			t.Errorf("the model of %T depends on the number of threads", learner)
		}
	}
	if bytes.Equal(modelText(forest, 1), modelText(forest.Seeded(8), 1)) {
		t.Error("the seed changes nothing")
	}
}

func TestColumnOrderDoesNotMatter(t *testing.T) {
	data := noisyData(200, 5)
	reversed := noisyData(200, 5)
	slices.Reverse(reversed.Features)
	slices.Reverse(reversed.columns)
	for name, learner := range learners {
		want := fit(t, learner, data).Predict([]float64{1, 0, -1, 2, 0.5})
		got := fit(t, learner, reversed).Predict([]float64{0.5, 2, -1, 0, 1})
		if got != want {
			t.Errorf("%s gives %v, and %v with its columns reversed", name, want, got)
		}
	}
}

func TestLimitsAreKept(t *testing.T) {
	data := noisyData(2000, 6)
	cases := []struct {
		learner   Learner
		maxLeaves int
	}{
		{learner: ForestSettings{Trees: 3, MaxDepth: 3, MinLeafRows: 1}, maxLeaves: 8},
		{learner: ForestSettings{Trees: 3, MinLeafRows: 200}, maxLeaves: 10},
		{learner: BoostSettings{Trees: 3, Leaves: 5, MinLeafRows: 1, LearningRate: 0.1}, maxLeaves: 5},
		{learner: BoostSettings{Trees: 3, Leaves: 31, MaxDepth: 2, MinLeafRows: 1, LearningRate: 0.1}, maxLeaves: 4},
	}
	for _, c := range cases {
		ensemble := testenv.Must(c.learner.Fit(data))(t)
		for _, tree := range ensemble.Trees {
			if len(tree.Leaves) > c.maxLeaves || len(tree.Leaves) < 2 {
				t.Errorf("%+v: a tree has %d leaves, want 2 to %d", c.learner, len(tree.Leaves), c.maxLeaves)
			}
		}
	}
}
