package train

import (
	"slices"
	"sync"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train/trees"
)

// Description turns builds into rows for a model that no bundle holds.
type Description struct {
	// Name tells it from others, since a project's rows are drawn once for all folds.
	Name    string
	Columns []string
	// Row is only asked about a change that is known. It returns nil for a build that is not the model's to judge.
	Row func(infer.Request, *features.History) []float64
}

type describedSamples struct {
	sync.Mutex
	byName map[string][]Sample
}

// FitDescribed fits a model that predicts failure from a description, on histories in which every build ran.
func (c *Corpus) FitDescribed(d Description, grow func(*trees.Data) (*models.Ensemble, error)) (*models.Model, error) {
	samples := c.gather(d.Columns, func(p int) []Sample {
		drawn := c.samples[p].described
		drawn.Lock()
		defer drawn.Unlock()
		samples, done := drawn.byName[d.Name]
		if done {
			return samples
		}
		replay.Walk(c.Projects[p], func(build int, request infer.Request, history *features.History) {
			if !infer.Judgeable(request.Change) {
				return
			}
			if row := d.Row(request, history); row != nil {
				samples = append(samples, Sample{Build: build, Row: row, Failed: c.Projects[p].Builds[build].Failed, Weight: 1})
			}
		})
		drawn.byName[d.Name] = samples
		return samples
	})
	return learner{columns: d.Columns, grow: grow}.fit(slices.Values(slices.Concat(samples...)))
}
