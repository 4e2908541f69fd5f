package classic

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/cisave/cisave/internal/testenv"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train/trees"
)

var learners = map[string]Learner{"logistic": Logistic, "adaboost": AdaBoost, "perceptron": Perceptron}

// sixBitTable returns a synthetic table of six bits, two of which matter only together.
func sixBitTable() Table {
	const bits = 6
	random := rand.New(rand.NewPCG(1, 0))
	var table Table
	for pattern := range 1 << bits {
		row := make([]float64, bits)
		for bit := range row {
			row[bit] = float64(pattern >> bit & 1)
		}
		count := 200 + random.IntN(200)
		margin := -3 + 2.5*row[0] + row[1] + 2*row[2]*row[3] + 0.3*row[4]
		positives := int(float64(count) * sigmoid(margin))
		table.Add(row, true, positives)
		table.Add(row, false, count-positives)
	}
	return table
}

// fitForest fits the forest of package trees to sixBitTable, so that it is checked against scikit-learn too.
func fitForest(t *testing.T, table Table) Model {
	t.Helper()
	data := trees.NewData([]string{"a", "b", "c", "d", "e", "f"})
	for i, row := range table.Rows {
		for range table.Counts[i] {
			data.Add(row, table.Labels[i], 1)
		}
	}
	ensemble := testenv.Must(trees.DefaultForest().Seeded(1).Fit(data))(t)
	return testenv.Must(models.New(ensemble))(t).Predict
}

func meanDistance(a, b []float64) float64 {
	return floats.Distance(a, b, 1) / float64(len(a))
}

func TestLearnersMatchScikitLearn(t *testing.T) {
	table := sixBitTable()
	encoded := testenv.Must(json.Marshal(table))(t)
	file := testenv.WriteFile(t, "table.json", string(encoded))
	printed := testenv.Python(t, filepath.Join("testdata", "peers.py"), file)
	var peers map[string][]float64
	testenv.Check(t, json.Unmarshal([]byte(printed), &peers))

	fitted := map[string]Model{"forest": fitForest(t, table)}
	for name, fit := range learners {
		fitted[name] = fit(table, 1)
	}
	for name, model := range fitted {
		var probabilities []float64
		for _, row := range table.Rows {
			probabilities = append(probabilities, model(row))
		}

		// A learner that draws random numbers may differ from its peer about as much as two seeds of the peer do.
		tolerance := 1e-7
		if reseeded, isRandom := peers[name+" again"]; isRandom {
			tolerance = 1.5 * meanDistance(reseeded, peers[name])
		}
		distance := meanDistance(probabilities, peers[name])
		if distance > tolerance || math.IsNaN(distance) {
			t.Errorf("%s differs by %.2g on average, and may by %.2g", name, distance, tolerance)
		}
	}
}

func TestLearnersCopeWithTablesThatAreTooEasyOrTooHard(t *testing.T) {
	var separable, constant Table
	separable.Add([]float64{0}, false, 300)
	separable.Add([]float64{1}, true, 300)
	constant.Add([]float64{1}, false, 300)
	constant.Add([]float64{1}, true, 300)

	for name, fit := range learners {
		model := fit(separable, 1)
		negative := model([]float64{0})
		positive := model([]float64{1})
		separates := negative < 0.2 && positive > 0.8
		if !separates {
			t.Errorf("%s gives separable rows %v and %v", name, negative, positive)
		}

		probability := fit(constant, 1)([]float64{1})
		isUnsure := probability > 0.1 && probability < 0.9
		if !isUnsure {
			t.Errorf("%s gives the toss of a coin %v", name, probability)
		}
	}
}
