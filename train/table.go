package train

import (
	"fmt"

	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/models"
)

// Table returns the very rows that [Corpus.Fit] would fit a model on. It panics unless the role is the gate's, that of
// the model of tests, or Machalica19's.
func (c *Corpus) Table(role models.Role) store.FeatureTable {
	switch role {
	case models.Gate:
		model := c.gateModel()
		return c.trainingSet(model.columns, c.GateSamples).table(model.columns, model.trends)
	case models.TestRisk:
		model := testRiskModel()
		return c.testRiskSet().table(model.columns, model.trends)
	case models.Machalica19:
		columns := features.Machalica19Columns()
		return c.trainingSet(columns, c.TestSamples).table(columns, make([]features.Trend, len(columns)))
	default:
		panic(fmt.Sprintf("train: there is no table for %s", role))
	}
}

func (s trainingSet) table(columns []string, trends []features.Trend) store.FeatureTable {
	table := store.FeatureTable{Columns: columns, Monotone: monotone(trends)}
	for place, project := range s.projects {
		for _, sample := range s.samples[place] {
			build := &project.Builds[sample.Build]
			row := store.FeatureRow{
				Project:   project.Name,
				Build:     build.ID,
				Failed:    sample.Failed,
				Values:    sample.Row,
				Weight:    sample.Weight,
				Fold:      s.foldOf(place, sample.Build),
				StartedAt: build.StartedAt,
				Line:      build.Line(),
				Test:      sample.Test,
				Seconds:   sample.Seconds,
			}
			if sample.Test == "" {
				row.Seconds = build.Seconds
			}
			table.Rows = append(table.Rows, row)
		}
	}
	return table
}
