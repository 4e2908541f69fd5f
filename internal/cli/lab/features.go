package lab

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/hybrid"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train"
)

func featuresCommand(env cli.Env) *cobra.Command {
	var out, model string
	var perTest, testRisk bool
	var seed uint64
	cmd := &cobra.Command{
		Use:   "features DATA --out FEATURES.parquet",
		Short: "Write each build's features, raw and as the six votes",
		Long: `Features writes one row for each build, as it looks when every earlier build has
run. The label is the column "failed". Risks and votes come from models that are
fitted without the row's project, unless --model names a bundle to use instead.`,
		Args: cobra.ExactArgs(1),
		RunE: cli.Action(func(_ context.Context, args []string) error {
			projects, err := loadDataset(env, args[0])
			if err != nil {
				return err
			}
			var columns []string
			var rows [][]store.FeatureRow
			if testRisk {
				names, _ := features.TestRiskColumns()
				columns, rows = sampledRows(projects, seed, names, (*train.Corpus).TestRiskSamples)
			} else if perTest {
				columns, rows = sampledRows(projects, seed, features.Machalica19Columns(), (*train.Corpus).TestSamples)
			} else if columns, rows, err = buildFeatures(env, projects, model, seed); err != nil {
				return err
			}
			all := slices.Concat(rows...)
			if err := store.WriteFeatures(out, columns, slices.Values(all)); err != nil {
				return err
			}
			env.Notef("wrote %d rows of %d columns to %s", len(all), len(columns), out)
			return nil
		}),
	}
	cmd.Flags().StringVar(&out, "out", "", "the Parquet file to write")
	cmd.Flags().StringVar(&model, "model", "", `a bundle's folder, or "default"`)
	cmd.Flags().BoolVar(&perTest, "per-test", false, "write Machalica19's training rows instead: one for each sampled test of a build")
	cmd.Flags().BoolVar(&testRisk, "test-risk", false, "write the training rows of cisave's own model of tests instead")
	cmd.MarkFlagsMutuallyExclusive("model", "per-test", "test-risk")
	seedFlag(cmd, &seed)
	cli.Require(cmd, "out")
	return cmd
}

func buildFeatures(env cli.Env, projects []*datasets.Project, model string, seed uint64) ([]string, [][]store.FeatureRow, error) {
	votersFor, err := chooseVoters(projects, model, seed)
	if err != nil {
		return nil, nil, err
	}
	rows := make([][]store.FeatureRow, len(projects))
	step := progress(env, "extracting", len(projects))
	parallel.Each(len(projects), func(p int) {
		defer step()
		replay.Walk(projects[p], func(b int, request infer.Request, history *features.History) {
			build := projects[p].Builds[b]
			values := votersFor(p, b).Examine(request.Change).FeatureRow(request.Build(), history)
			rows[p] = append(rows[p], store.FeatureRow{Project: projects[p].Name, Build: build.ID, Failed: build.Failed, Values: values})
		})
	})
	return votersFor(0, 0).Columns(), rows, nil
}

func chooseVoters(projects []*datasets.Project, model string, seed uint64) (func(project, build int) *hybrid.Voters, error) {
	if model != "" {
		bundle, err := models.Open(model)
		if err != nil {
			return nil, err
		}
		voters, err := hybrid.NewVoters(bundle)
		return func(int, int) *hybrid.Voters { return voters }, err
	}
	pretrained, err := embeddedModels()
	if err != nil {
		return nil, err
	}
	voters, err := train.NewCorpus(projects, pretrained, seed).FitVoters()
	return voters.OutOfFold, err
}

func sampledRows(projects []*datasets.Project, seed uint64, columns []string, samples func(*train.Corpus, int) []train.Sample) ([]string, [][]store.FeatureRow) {
	corpus := train.NewCorpus(projects, train.Pretrained{}, seed)
	rows := make([][]store.FeatureRow, len(projects))
	for p, project := range projects {
		for _, sample := range samples(corpus, p) {
			rows[p] = append(rows[p], store.FeatureRow{
				Project: project.Name, Build: project.Builds[sample.Build].ID, Failed: sample.Failed, Values: append(slices.Clip(sample.Row), sample.Weight),
			})
		}
	}
	return append(columns, "weight"), rows
}
