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
		row := []float64{float64(random.IntN(2)), float64(random.IntN(5)), float64(random.IntN(5)), random.Float64(), math.NaN()}
		rows = append(rows, row)
		positive = append(positive, (row[0] == 1 && row[1] <= 1) || row[2] > 3)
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
	if Fit(columns, rows, make([]bool, len(rows)), 1).Holds(columns, rows[0]) {
		t.Error("a rule holds though nothing was positive")
	}
}

func TestSurvivorsAreUndominatedAndSpreadOut(t *testing.T) {
	errors := func(size int) (kept [][2]float64) {
		var all []individual
		for _, e := range [][2]float64{{0, 1}, {0.5, 0.5}, {0.52, 0.49}, {1, 0}, {0.6, 0.6}, {0.9, 0.9}} {
			all = append(all, individual{tree: &node{}, missed: e[0], falseAlarms: e[1]})
		}
		for _, survivor := range survivors(all, size) {
			kept = append(kept, [2]float64{survivor.missed, survivor.falseAlarms})
		}
		return kept
	}
	// Of the two in the middle, the second is the nearer to its next neighbour. The less dominated fills a spare place.
	if got := errors(3); len(got) != 3 || got[2] != [2]float64{0.5, 0.5} {
		t.Errorf("three are %v", got)
	}
	if got := errors(5); len(got) != 5 || got[4] != [2]float64{0.6, 0.6} {
		t.Errorf("five are %v", got)
	}
}
