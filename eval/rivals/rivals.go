// Package rivals holds the techniques for skipping whole builds that exist only so that others can be compared with
// them. They can be replayed, but no pipeline can use them.
//
// Each rival is one file, whose init function passes a [Technique] to add. `cisave-lab eval --technique` and
// `cisave-lab study` then know it. docs/adding-a-technique.md has an example.
package rivals

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/train"
	"github.com/cisave/cisave/train/trees"
)

// Technique describes a rival. One that follows a fixed rule has Risk, and one that learns has Columns and Row.
type Technique struct {
	Name infer.Gate
	// Thresholds are those to sweep. A build is skipped if its risk is below the threshold.
	// If they are nil, HybridCISave's are swept.
	Thresholds []float64

	// Risk and Blind are as in an [infer.Rival].
	Risk  func(*infer.Situation) float64
	Blind bool
	// ReadsStack must be set if Risk calls the situation's Votes or Evidence, or else their models are not fitted.
	ReadsStack bool

	// Columns names the values that Row returns. A random forest learns from the rows whether a build fails.
	// A build whose row is nil runs, and teaches the forest nothing.
	Columns []string
	Row     func(infer.Request, *features.History) []float64
	// Forest holds the forest's settings. The zero value stands for scikit-learn's defaults.
	Forest trees.ForestSettings
}

// Learns reports whether the technique needs projects to train on.
func (t Technique) Learns() bool { return t.Row != nil }

// registered holds every rival, sorted by name.
var registered []Technique

// add registers a rival. It panics if the name is taken, or unless exactly one of Risk and Row is set.
func add(technique Technique) {
	_, takenByRival := Named(technique.Name)
	if takenByRival || slices.Contains(infer.Techniques(), infer.Technique(technique.Name)) {
		panic(fmt.Sprintf("rivals: the name %s is taken", technique.Name))
	}
	hasRisk := technique.Risk != nil
	if hasRisk == technique.Learns() {
		panic(fmt.Sprintf("rivals: %s needs either Risk or Row", technique.Name))
	}
	registered = append(registered, technique)
	slices.SortFunc(registered, func(a, b Technique) int { return cmp.Compare(a.Name, b.Name) })
}

// Names lists the rivals in alphabetical order.
func Names() []infer.Gate {
	names := make([]infer.Gate, len(registered))
	for i, technique := range registered {
		names[i] = technique.Name
	}
	return names
}

// Named returns the rival with the given name, or the zero value and false.
func Named(name infer.Gate) (Technique, bool) {
	for _, technique := range registered {
		if technique.Name == name {
			return technique, true
		}
	}
	return Technique{}, false
}

// Fit returns those of the gates that are rivals, ready for [infer.Engine.WithRivals].
// The ones that learn are fitted on the corpus, which may be nil if there are none.
func Fit(gates []infer.Gate, corpus *train.Corpus, seed uint64) (infer.Rivals, error) {
	fitted := infer.Rivals{}
	for _, technique := range registered {
		if !slices.Contains(gates, technique.Name) {
			continue
		}
		rival, err := technique.fit(corpus, seed)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", technique.Name, err)
		}
		fitted[technique.Name] = rival
	}
	return fitted, nil
}

func (t Technique) fit(corpus *train.Corpus, seed uint64) (infer.Rival, error) {
	if !t.Learns() {
		return infer.Rival{Risk: t.Risk, Blind: t.Blind}, nil
	}

	forest := cmp.Or(t.Forest, trees.DefaultForest())
	description := train.Description{Name: string(t.Name), Columns: t.Columns, Row: t.Row}
	model, err := corpus.FitDescribed(description, forest.Seeded(seed).Fit)
	if err != nil {
		return infer.Rival{}, err
	}
	risk := func(situation *infer.Situation) float64 {
		row := t.Row(situation.Request, situation.History)
		if row == nil {
			return math.NaN()
		}
		return model.Predict(row)
	}
	return infer.Rival{Risk: risk, Blind: t.Blind}, nil
}
