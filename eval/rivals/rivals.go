// Package rivals holds the techniques that gate builds only so that others can be compared
// with them. Each is one file that calls add; `eval --technique` and `study` then know it.
package rivals

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train"
	"github.com/cisave/cisave/train/trees"
)

// Technique describes a rival. It has either Risk, or Columns and Row.
type Technique struct {
	Name infer.Gate
	// Thresholds are swept: a build whose risk is below one is skipped. Nil stands for HybridCISave's.
	Thresholds []float64

	// Risk and Blind are as in an [infer.Rival].
	Risk  func(*infer.Situation) float64
	Blind bool
	// ReadsStack must be set if Risk asks for votes or evidence, whose models are otherwise not fitted.
	ReadsStack bool

	// Columns and Row are as in a [train.Description]. A forest learns from them, and a build without a row runs.
	Columns []string
	Row     func(infer.Request, *features.History) []float64
	// Forest is scikit-learn's default if it is zero.
	Forest trees.ForestSettings
}

var all []Technique

func add(t Technique) {
	if _, taken := Named(t.Name); taken || slices.Contains(infer.Techniques(), infer.Technique(t.Name)) || (t.Risk == nil) == (t.Row == nil) {
		panic(fmt.Sprintf("rivals: %s needs a name of its own, and either Risk or Row", t.Name))
	}
	all = append(all, t)
	slices.SortFunc(all, func(a, b Technique) int { return strings.Compare(string(a.Name), string(b.Name)) })
}

// Names lists the rivals.
func Names() (names []infer.Gate) {
	for _, t := range all {
		names = append(names, t.Name)
	}
	return names
}

// Named returns a rival, if there is one of that name.
func Named(name infer.Gate) (Technique, bool) {
	if i := slices.IndexFunc(all, func(t Technique) bool { return t.Name == name }); i >= 0 {
		return all[i], true
	}
	return Technique{}, false
}

// Learns reports whether the technique needs projects to train on.
func (t Technique) Learns() bool { return t.Row != nil }

// Fit readies those of the techniques that are rivals. The corpus may be nil if none of them learns.
func Fit(techniques []infer.Gate, corpus *train.Corpus, seed uint64) (infer.Rivals, error) {
	fitted := infer.Rivals{}
	for _, t := range all {
		if !slices.Contains(techniques, t.Name) {
			continue
		}
		if t.Learns() {
			if t.Forest == (trees.ForestSettings{}) {
				t.Forest = trees.DefaultForest()
			}
			model, err := corpus.FitDescribed(train.Description{Name: string(t.Name), Columns: t.Columns, Row: t.Row}, t.Forest.Seeded(seed).Fit)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", t.Name, err)
			}
			t.Risk = t.scoredBy(model)
		}
		fitted[t.Name] = infer.Rival{Risk: t.Risk, Blind: t.Blind}
	}
	return fitted, nil
}

func (t Technique) scoredBy(model *models.Model) func(*infer.Situation) float64 {
	return func(s *infer.Situation) float64 {
		if row := t.Row(s.Request, s.History); row != nil {
			return model.Predict(row)
		}
		return math.NaN()
	}
}
