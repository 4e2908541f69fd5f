package models

import (
	"bufio"
	"bytes"
	"math"
	"testing"

	"github.com/dmitryikh/leaves"
	"pgregory.net/rapid"

	"github.com/cisave/cisave/internal/testenv"
)

// awkwardNumbers are both thresholds and values, so that rows often lie exactly on a threshold.
var awkwardNumbers = []float64{math.Inf(-1), -1e300, -2.5, -1, math.Copysign(0, -1), 0, 0.5, 1, 2, 33, math.Inf(1)}

// drawTree grows a tree by splitting random leaves.
func drawTree(t *rapid.T, features int) Tree {
	tree := Tree{Leaves: []float64{rapid.Float64Range(0, 1).Draw(t, "leaf")}}
	for range rapid.IntRange(0, 12).Draw(t, "splits") {
		replaced := Leaf(rapid.IntRange(0, len(tree.Leaves)-1).Draw(t, "leaf to split"))
		for i := range tree.Splits {
			parent := &tree.Splits[i]
			if parent.Left == replaced {
				parent.Left = Child(len(tree.Splits))
			}
			if parent.Right == replaced {
				parent.Right = Child(len(tree.Splits))
			}
		}
		split := Split{
			Feature:     rapid.IntRange(0, features-1).Draw(t, "feature"),
			Threshold:   rapid.SampledFrom(awkwardNumbers).Draw(t, "threshold"),
			Missing:     rapid.SampledFrom([]Missing{MissingNone, MissingZero, MissingNaN}).Draw(t, "missing"),
			MissingLeft: rapid.Bool().Draw(t, "missing left"),
			Left:        replaced,
			Right:       Leaf(len(tree.Leaves)),
		}
		tree.Splits = append(tree.Splits, split)
		tree.Leaves = append(tree.Leaves, rapid.Float64Range(0, 1).Draw(t, "leaf"))
	}
	return tree
}

func TestScoresAsAnIndependentLibraryDoes(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		ensemble := &Ensemble{Features: []string{"a", "b", "c"}, Sigmoid: 1, Average: rapid.Bool().Draw(t, "average")}
		for range rapid.IntRange(1, 6).Draw(t, "trees") {
			ensemble.Trees = append(ensemble.Trees, drawTree(t, len(ensemble.Features)))
		}
		model, err := New(ensemble)
		if err != nil {
			t.Fatal(err)
		}
		// The library reads no format after version 3.
		text := bytes.Replace(ensemble.Text(), []byte("version=v4"), []byte("version=v3"), 1)
		other, err := leaves.LGEnsembleFromReader(bufio.NewReader(bytes.NewReader(text)), false)
		if err != nil {
			t.Fatal(err)
		}

		values := rapid.SampledFrom(append([]float64{math.NaN()}, awkwardNumbers...))
		for range 20 {
			row := rapid.SliceOfN(values, 3, 3).Draw(t, "row")
			want := 1 / (1 + math.Exp(-other.PredictSingle(row, 0)))
			if got := model.Predict(row); got != want {
				t.Fatalf("%v gives %v, want %v", row, got, want)
			}
		}
	})
}
