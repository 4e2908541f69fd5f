package lab

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/lab/faultdata"
	"github.com/cisave/cisave/internal/lab/featuretable"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train"
)

type featuresOptions struct {
	out, model        string
	training          models.Role
	perTest, testRisk bool
	filter            datasets.Filter
	seed              uint64
}

func featuresCommand(env cli.Env) *cobra.Command {
	var options featuresOptions
	cmd := &cobra.Command{
		Use:   "features DATA --out FEATURES.parquet",
		Short: "Write each build's features, or the rows that a model is trained on",
		Long: `Features writes one row for each build, as it looks when every earlier build has
run. The label is the column "failed". Risks and votes come from the bundle that
--model names, so import your model into that bundle, or a copy of it.

With --training, it writes exactly the rows that train fits that model on, with
imitated skipping, weights and folds, and with time, line, duration and test to
slice by. The file's metadata lists the features and their monotone constraints.`,
		Args: cobra.ExactArgs(1),
		RunE: cli.Action(func(_ context.Context, args []string) error { return options.write(env, args[0]) }),
	}

	flags := cmd.Flags()
	flags.StringVar(&options.out, "out", "", "the Parquet file to write")
	flags.StringVar(&options.model, "model", models.DefaultBundle, "a bundle's folder")
	cli.Choice(cmd, &options.training, "training", "write the rows that this model is trained on",
		models.Gate, models.TestRisk, models.TraceRisk, models.Machalica19)
	flags.BoolVar(&options.perTest, "per-test", false, "like --training machalica19, with only weights")
	flags.BoolVar(&options.testRisk, "test-risk", false, "like --training test_risk, with only weights")
	filterFlags(cmd, &options.filter, usualSinceUsage)
	seedFlag(cmd, &options.seed)
	cmd.MarkFlagsMutuallyExclusive("model", "training", "per-test", "test-risk")
	cli.Require(cmd, "out")
	return cmd
}

func (o featuresOptions) write(env cli.Env, data string) error {
	table, err := o.table(env, data)
	if err != nil {
		return err
	}
	if err := table.Write(o.out); err != nil {
		return err
	}
	env.Notef("wrote %d rows of %d columns to %s", len(table.Rows), len(table.Columns), o.out)
	return nil
}

func (o featuresOptions) table(env cli.Env, data string) (store.FeatureTable, error) {
	if o.training == models.TraceRisk {
		projects, err := faultdata.Load(store.Dataset(data), o.filter)
		return train.NewFaultCorpus(projects, o.seed).Table(), err
	}
	projects, err := loadDataset(env, data, o.filter)
	if err != nil {
		return store.FeatureTable{}, err
	}
	corpus := train.NewCorpus(projects, train.Pretrained{}, o.seed)
	switch {
	case o.training != "":
		return corpus.Table(o.training), nil
	case o.testRisk:
		return featuretable.WithOnlyWeights(corpus.Table(models.TestRisk)), nil
	case o.perTest:
		return featuretable.WithOnlyWeights(corpus.Table(models.Machalica19)), nil
	}

	bundle, err := models.Open(o.model)
	if err != nil {
		return store.FeatureTable{}, err
	}
	noteVotersInSample(env, bundle, projects)
	return featuretable.OfBuilds(projects, bundle, progress(env, "extracting", len(projects)))
}

func noteVotersInSample(env cli.Env, bundle *models.Bundle, projects []*datasets.Project) {
	for _, role := range featuretable.VoterRoles {
		hasSeen := func(project *datasets.Project) bool {
			return bundle.Member(role).Training.HasSeen(project.Name, time.Time{})
		}
		if slices.ContainsFunc(projects, hasSeen) {
			env.Notef("%s was trained on some of these projects, so its risk and vote look better than they are", role)
		}
	}
}
