package train

import (
	"sync"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/models"
)

// Description turns builds into rows for a model that no bundle holds, such as a rival's.
type Description struct {
	// Name must differ from that of any other description, since a project's rows are drawn once and kept by it.
	Name    string
	Columns []string
	// Row is only asked about a change that is known. It returns nil for a build that is not the model's to judge.
	Row func(infer.Request, *features.History) []float64
}

// FitDescribed fits a model that predicts failure from a description, on histories in which every build ran.
func (c *Corpus) FitDescribed(description Description, grow Grow) (*models.Model, error) {
	set := c.trainingSet(description.Columns, func(project int) []Sample {
		return c.samples[project].described.get(description, c.Projects[project])
	})
	return learner{columns: description.Columns, grow: grow}.fitOutside(set, noFold)
}

// describedSamples keeps one project's samples for each description. Folds may ask for them at the same time.
type describedSamples struct {
	lock   sync.Mutex
	byName map[string][]Sample
}

func (d *describedSamples) get(description Description, project *datasets.Project) []Sample {
	d.lock.Lock()
	defer d.lock.Unlock()
	if _, drawn := d.byName[description.Name]; !drawn {
		d.byName[description.Name] = description.draw(project)
	}
	return d.byName[description.Name]
}

func (d Description) draw(project *datasets.Project) []Sample {
	var samples []Sample
	replay.Walk(project, func(build int, request infer.Request, history *features.History) {
		if !infer.Judgeable(request.Change) {
			return
		}
		if row := d.Row(request, history); row != nil {
			samples = append(samples, Sample{Build: build, Row: row, Failed: project.Builds[build].Failed, Weight: 1})
		}
	})
	return samples
}
