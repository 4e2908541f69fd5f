package lab

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/lab/featuretable"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train"
)

type featuresOptions struct {
	out, model        string
	perTest, testRisk bool
	seed              uint64
}

func featuresCommand(env cli.Env) *cobra.Command {
	var options featuresOptions
	cmd := &cobra.Command{
		Use:   "features DATA --out FEATURES.parquet",
		Short: "Write each build's features, raw and as the six votes",
		Long: `Features writes one row for each build, as it looks when every earlier build has
run. The label is the column "failed". Risks and votes come from models that are
fitted without the row's project, unless --model names a bundle to use instead.`,
		Args: cobra.ExactArgs(1),
		RunE: cli.Action(func(_ context.Context, args []string) error { return options.write(env, args[0]) }),
	}
	flags := cmd.Flags()
	flags.StringVar(&options.out, "out", "", "the Parquet file to write")
	flags.StringVar(&options.model, "model", "", `a bundle's folder, or "default"`)
	flags.BoolVar(&options.perTest, "per-test", false,
		"write Machalica19's training rows instead: one for each sampled test of a build")
	flags.BoolVar(&options.testRisk, "test-risk", false,
		"write the training rows of cisave's own model of tests instead")
	seedFlag(cmd, &options.seed)
	cmd.MarkFlagsMutuallyExclusive("model", "per-test", "test-risk")
	cli.Require(cmd, "out")
	return cmd
}

func (o featuresOptions) write(env cli.Env, data string) error {
	projects, err := loadDataset(env, data)
	if err != nil {
		return err
	}
	table, err := o.table(env, projects)
	if err != nil {
		return err
	}
	if err := store.WriteFeatures(o.out, table.Columns, slices.Values(table.Rows)); err != nil {
		return err
	}
	env.Notef("wrote %d rows of %d columns to %s", len(table.Rows), len(table.Columns), o.out)
	return nil
}

func (o featuresOptions) table(env cli.Env, projects []*datasets.Project) (featuretable.Table, error) {
	if o.testRisk {
		return featuretable.OfTestRisk(train.NewCorpus(projects, train.Pretrained{}, o.seed)), nil
	}
	if o.perTest {
		return featuretable.OfMachalica19(train.NewCorpus(projects, train.Pretrained{}, o.seed)), nil
	}
	voters, err := o.voters(projects)
	if err != nil {
		return featuretable.Table{}, err
	}
	return featuretable.OfBuilds(projects, voters, progress(env, "extracting", len(projects))), nil
}

func (o featuresOptions) voters(projects []*datasets.Project) (featuretable.VotersFor, error) {
	if o.model != "" {
		bundle, err := models.Open(o.model)
		if err != nil {
			return nil, err
		}
		return featuretable.VotersOf(bundle)
	}
	corpus, err := eval.NewCorpus(projects, o.seed)
	if err != nil {
		return nil, err
	}
	return featuretable.OutOfFoldVoters(corpus)
}
