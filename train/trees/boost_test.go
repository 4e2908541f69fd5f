package trees

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cisave/cisave/internal/testenv"
	"github.com/cisave/cisave/models"
)

// The prior is 1/2, so each row has a gradient of ±1/2 and a hessian of 1/4.
func TestOneBoostedTreeByHand(t *testing.T) {
	data := NewData([]string{"x"})
	for x, label := range []bool{false, false, false, true, true, true} {
		data.Add([]float64{float64(x)}, label, 1)
	}
	settings := BoostSettings{Trees: 1, Leaves: 4, MinLeafRows: 1, LearningRate: 0.5, L2: 0.25}
	tree := testenv.Must(settings.Fit(data))(t).Trees[0]

	// Each leaf is 0.5 × ±1.5 / (0.75 + 0.25), and splitting either again gains nothing.
	if !slices.Equal(tree.Leaves, []float64{-0.75, 0.75}) || tree.Splits[0].Threshold != 2.5 {
		t.Errorf("got %+v", tree)
	}
}

// countFalls counts the random rows whose prediction falls when the first feature rises and the second one falls.
func countFalls(model *models.Model) int {
	random := rand.New(rand.NewPCG(3, 4))
	falls := 0
	for range 2000 {
		row := []float64{random.NormFloat64(), random.NormFloat64(), random.NormFloat64(), random.NormFloat64()}
		before := model.Predict(row)
		row[0] += random.Float64() / 4
		row[1] -= random.Float64() / 4
		if model.Predict(row) < before {
			falls++
		}
	}
	return falls
}

func TestMonotoneFeaturesNeverTurnBack(t *testing.T) {
	data := noisyData(2000, 4)
	settings := DefaultBoost()
	if countFalls(fit(t, settings, data)) == 0 {
		t.Error("the model is monotone even without the constraint")
	}

	settings.Monotone = []int{1, -1, 0, 0}
	model := fit(t, settings, data)
	if falls := countFalls(model); falls > 0 {
		t.Errorf("%d predictions turn back", falls)
	}
	rise := model.Predict([]float64{2, 0, 0, 0}) - model.Predict([]float64{-2, 0, 0, 0})
	if rise < 0.5 {
		t.Errorf("the first feature adds only %v", rise)
	}
}
