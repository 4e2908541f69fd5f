// Package featuretable makes the tables that `cisave-lab features` writes, for training models elsewhere.
package featuretable

import (
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/hybrid"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train"
)

// Table is rows of features, project after project.
type Table struct {
	// Columns names the values of each row.
	Columns []string
	Rows    []store.FeatureRow
}

// VotersFor returns the voters whose risks and votes go into the row of a build. Both are given by their places.
type VotersFor func(project, build int) *hybrid.Voters

// VotersOf uses the voters of one bundle for every row.
func VotersOf(bundle *models.Bundle) (VotersFor, error) {
	voters, err := hybrid.NewVoters(bundle)
	if err != nil {
		return nil, err
	}
	return func(int, int) *hybrid.Voters { return voters }, nil
}

// OutOfFoldVoters fits voters on a corpus, and uses for each row those that never saw its project.
func OutOfFoldVoters(corpus *train.Corpus) (VotersFor, error) {
	voters, err := corpus.FitVoters()
	if err != nil {
		return nil, err
	}
	return voters.OutOfFold, nil
}

// OfBuilds has a row for each build, as it looks when every earlier build has run.
// It calls finishedProject once for each project, from any thread. There must be at least one project.
func OfBuilds(projects []*datasets.Project, votersFor VotersFor, finishedProject func()) Table {
	rows := make([][]store.FeatureRow, len(projects))
	parallel.Each(len(projects), func(place int) {
		defer finishedProject()
		project := projects[place]
		replay.Walk(project, func(build int, request infer.Request, history *features.History) {
			rows[place] = append(rows[place], store.FeatureRow{
				Project: project.Name,
				Build:   project.Builds[build].ID,
				Failed:  project.Builds[build].Failed,
				Values:  votersFor(place, build).Examine(request.Change).FeatureRow(request.Build(), history),
			})
		})
	})
	return Table{Columns: votersFor(0, 0).Columns(), Rows: slices.Concat(rows...)}
}

// OfMachalica19 has the rows from which that technique learns, each with its weight.
func OfMachalica19(corpus *train.Corpus) Table {
	return ofSamples(corpus.Projects, features.Machalica19Columns(), corpus.TestSamples)
}

// OfTestRisk has the rows from which cisave's own model of tests learns, each with its weight.
func OfTestRisk(corpus *train.Corpus) Table {
	columns, _ := features.TestRiskColumns()
	return ofSamples(corpus.Projects, columns, corpus.TestRiskSamples)
}

func ofSamples(projects []*datasets.Project, columns []string, samplesOf func(project int) []train.Sample) Table {
	table := Table{Columns: append(columns, "weight")}
	for place, project := range projects {
		for _, sample := range samplesOf(place) {
			table.Rows = append(table.Rows, store.FeatureRow{
				Project: project.Name,
				Build:   project.Builds[sample.Build].ID,
				Failed:  sample.Failed,
				Values:  append(slices.Clip(sample.Row), sample.Weight),
			})
		}
	}
	return table
}
