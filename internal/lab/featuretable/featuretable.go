// Package featuretable makes the tables that `cisave-lab features` writes, for training models elsewhere.
package featuretable

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/hybrid"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/models"
)

// VoterRoles holds the roles of the models whose risks and votes are among the features of a build.
var VoterRoles = []models.Role{models.Abdalkareem20, models.Jin20, models.Machalica19}

// VotersDigest is equal for two bundles that give every build the same features.
func VotersDigest(bundle *models.Bundle) string {
	digest := sha256.New()
	for _, role := range VoterRoles {
		fmt.Fprintf(digest, "%s %v\n", bundle.Member(role).Model.Text(), bundle.Member(role).Threshold)
	}
	fmt.Fprint(digest, bundle.Vocabulary)
	return fmt.Sprintf("%.8x", digest.Sum(nil))
}

// OfBuilds has a row for each build, as it looks when every earlier build has run. The risks and votes are those that
// the bundle would serve a model. It calls finishedProject once for each project, from any thread.
func OfBuilds(projects []*datasets.Project, bundle *models.Bundle, finishedProject func()) (store.FeatureTable, error) {
	voters, err := hybrid.NewVoters(bundle)
	if err != nil {
		return store.FeatureTable{}, err
	}
	ownColumns := datasets.OwnColumns(projects)
	rows := make([][]store.FeatureRow, len(projects))
	parallel.Each(len(projects), func(place int) {
		defer finishedProject()
		project := projects[place]
		replay.Walk(project, func(build int, request infer.Request, history *features.History) {
			values := voters.Examine(request.Change).FeatureRow(request.Build(), history)
			rows[place] = append(rows[place], store.FeatureRow{
				Project: project.Name,
				Build:   project.Builds[build].ID,
				Failed:  project.Builds[build].Failed,
				Values:  request.Own.AppendTo(values, ownColumns),
			})
		})
	})
	return store.FeatureTable{
		Columns: append(voters.Columns(), ownColumns...),
		Rows:    slices.Concat(rows...),
		Voters:  VotersDigest(bundle),
	}, nil
}

// WithOnlyWeights turns a table of rows to train on into one whose only further column is the weight, at its end.
func WithOnlyWeights(training store.FeatureTable) store.FeatureTable {
	table := store.FeatureTable{Columns: append(slices.Clip(training.Columns), "weight"), Rows: training.Rows}
	for i, row := range table.Rows {
		table.Rows[i].Values = append(slices.Clip(row.Values), row.Weight)
	}
	return table
}
