package classic

import (
	"encoding/json"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/testenv"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train/trees"
)

// votes is a synthetic table of six bits, two of which matter only together.
func votes() (table Table) {
	random := rand.New(rand.NewPCG(1, 0))
	for pattern := range 64 {
		row := make([]float64, 6)
		for bit := range row {
			row[bit] = float64(pattern >> bit & 1)
		}
		count := 200 + random.IntN(200)
		positives := int(float64(count) * sigmoid(-3+2.5*row[0]+row[1]+2*row[2]*row[3]+0.3*row[4]))
		table.Add(row, true, positives)
		table.Add(row, false, count-positives)
	}
	return table
}

func TestLearnersMatchScikitLearn(t *testing.T) {
	table := votes()
	file := testenv.WriteFile(t, "table.json", string(testenv.Must(json.Marshal(table))(t)))
	peers := clitest.Decode[map[string][]float64](t, testenv.Python(t, filepath.Join("testdata", "peers.py"), file))
	forest := func(table Table, seed uint64) Model {
		data := trees.NewData([]string{"a", "b", "c", "d", "e", "f"})
		settings := trees.DefaultForest()
		for i, row := range table.Rows {
			for range table.Counts[i] {
				data.Add(row, table.Labels[i], 1)
			}
		}
		settings.Seed = seed
		return testenv.Must(models.New(testenv.Must(settings.Fit(data))(t)))(t).Predict
	}
	distance := func(a, b []float64) float64 { return floats.Distance(a, b, 1) / float64(len(a)) }
	for name, fit := range map[string]Learner{"logistic": Logistic, "adaboost": AdaBoost, "perceptron": Perceptron, "forest": forest} {
		model := fit(table, 1)
		risks := []float64{}
		tolerance := 1e-7
		for _, row := range table.Rows {
			risks = append(risks, model(row))
		}
		// A learner that draws random numbers may differ from its peer about as much as that does from itself.
		if again, draws := peers[name+" again"]; draws {
			tolerance = 1.5 * distance(again, peers[name])
		}
		t.Logf("%s differs by %.2g on average, and may by %.2g", name, distance(risks, peers[name]), tolerance)
		if !(distance(risks, peers[name]) <= tolerance) {
			t.Fail()
		}
	}
}

func TestLearnersCopeWithTablesThatAreTooEasyOrTooHard(t *testing.T) {
	var separable, constant Table
	for _, label := range []bool{false, true} {
		separable.Add([]float64{map[bool]float64{true: 1}[label]}, label, 300)
		constant.Add([]float64{1}, label, 300)
	}
	for _, fit := range []Learner{Logistic, AdaBoost, Perceptron} {
		if model := fit(separable, 1); !(model([]float64{0}) < 0.2 && model([]float64{1}) > 0.8) {
			t.Errorf("separable rows get %v and %v", model([]float64{0}), model([]float64{1}))
		}
		if risk := fit(constant, 1)([]float64{1}); !(risk > 0.1 && risk < 0.9) {
			t.Errorf("a coin gets %v", risk)
		}
	}
}
