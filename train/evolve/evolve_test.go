package evolve

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestFindsAPlantedRule(t *testing.T) {
	columns := []string{"a", "b", "c", "noise", "missing"}
	random := rand.New(rand.NewPCG(1, 0))
	var rows [][]float64
	var positive []bool
	for range 400 {
		a := float64(random.IntN(2))
		b := float64(random.IntN(5))
		c := float64(random.IntN(5))
		rows = append(rows, []float64{a, b, c, random.Float64(), math.NaN()})
		positive = append(positive, (a == 1 && b <= 1) || c > 3)
	}

	rule := Fit(columns, rows, positive, 1)
	for i, row := range rows {
		if rule.Holds(columns, row) != positive[i] {
			t.Fatalf("%+v is wrong about %v", rule, row)
		}
	}
	if !cmp.Equal(rule, Fit(columns, rows, positive, 1)) {
		t.Error("the same seed gave another rule")
	}

	allNegative := make([]bool, len(rows))
	if Fit(columns, rows, allNegative, 1).Holds(columns, rows[0]) {
		t.Error("a rule holds though nothing was positive")
	}
}

func TestSurvivorsAreUndominatedAndSpreadOut(t *testing.T) {
	// A point holds the two error rates. The last two points are dominated.
	type point [2]float64
	points := []point{{0, 1}, {0.5, 0.5}, {0.52, 0.49}, {1, 0}, {0.6, 0.6}, {0.9, 0.9}}
	survivingPoints := func(size int) (kept []point) {
		var candidates []individual
		for _, p := range points {
			candidates = append(candidates, individual{tree: &node{}, missed: p[0], falseAlarms: p[1]})
		}
		for _, survivor := range survivors(candidates, size) {
			kept = append(kept, point{survivor.missed, survivor.falseAlarms})
		}
		return kept
	}

	// Of the two points in the middle, the second is dropped, since it is nearer to its next neighbour.
	three := survivingPoints(3)
	if len(three) != 3 || three[2] != (point{0.5, 0.5}) {
		t.Errorf("three survivors are %v", three)
	}
	// The less dominated of the last two points fills the spare place.
	five := survivingPoints(5)
	if len(five) != 5 || five[4] != (point{0.6, 0.6}) {
		t.Errorf("five survivors are %v", five)
	}
}
