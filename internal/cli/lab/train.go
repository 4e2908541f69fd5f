package lab

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/lab/workers"
	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/internal/repo/git"
	"github.com/cisave/cisave/internal/repo/mine"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train"
)

const defaultFolds = 10

type trainOptions struct {
	out, ciSkipList string
	folds           int
	seed            uint64
	onlyTests       bool
	format          cli.Format
}

func trainCommand(env cli.Env) *cobra.Command {
	var o trainOptions
	cmd := &cobra.Command{
		Use:   "train DATA --out BUNDLE",
		Short: "Fit cisave's gate and HybridCISave's stack across projects, and write a bundle",
		Long: `Train fits cisave's gate on every project, and calibrates its recall on projects
held out of inner folds. It also fits HybridCISave's stack, and cross-validates
that to find the threshold for each recall.

The risk of single tests is learnt from per-test results. A dataset without any
keeps the embedded model of that.`,
		Args: cobra.ExactArgs(1),
		RunE: cli.Action(func(ctx context.Context, args []string) error {
			if o.folds < 0 || o.folds == 1 {
				return cli.Usagef("--folds is %d; it must be 0, or at least 2", o.folds)
			}
			fit := o.train
			if o.onlyTests {
				fit = o.trainTests
			}
			bundle, err := fit(ctx, env, args[0])
			if err == nil {
				err = bundle.Save(o.out)
			}
			if err != nil {
				return err
			}
			return cli.Print(env, o.format, bundle, printBundle)
		}),
	}
	cmd.Flags().StringVar(&o.out, "out", "", "the bundle's folder")
	cmd.Flags().StringVar(&o.ciSkipList, "ci-skip", "", "a list of repositories, as for mine, on which to train Abdalkareem20 and Saidani21 (default: reuse the embedded ones)")
	cmd.Flags().IntVar(&o.folds, "folds", defaultFolds, "folds for hybridcisave's held-out figures; 0 measures none")
	cmd.Flags().BoolVar(&o.onlyTests, "only-tests", false, "replace only the model of tests, in the bundle or in a copy of the embedded one")
	cmd.MarkFlagsMutuallyExclusive("only-tests", "ci-skip")
	cmd.MarkFlagsMutuallyExclusive("only-tests", "folds")
	seedFlag(cmd, &o.seed)
	cli.FormatFlag(cmd, &o.format)
	cli.Require(cmd, "out")
	return cmd
}

func (o trainOptions) train(ctx context.Context, env cli.Env, data string) (*models.Bundle, error) {
	if err := models.CheckTarget(o.out); err != nil {
		return nil, err
	}
	projects, err := loadDataset(env, data)
	if err != nil {
		return nil, err
	}
	pretrained, err := embeddedModels()
	if err == nil && o.ciSkipList != "" {
		pretrained.CISkip, err = o.ciSkip(ctx)
	}
	if err != nil {
		return nil, err
	}
	corpus := train.NewCorpus(projects, pretrained, o.seed)
	bundle, err := corpus.Fit(train.Whole)
	if err != nil {
		return nil, err
	}
	for _, role := range models.Roles() {
		member := bundle.Member(role)
		if (role == models.Gate && member.Training.AUC == nil) || (role != models.Gate && role != models.TestRisk && member.Threshold == 0) {
			env.Notef("%s had too few mined failures to learn from, and always says to run", role)
		}
	}
	if len(bundle.Calibration) == 0 {
		env.Notef("no project could be held out, so the gate's recall is not calibrated; the embedded bundle probably serves one project better than its own")
	}
	if o.folds == 0 || len(projects) < 2 {
		env.Notef("nothing was held out, so hybridcisave's threshold rests on builds that all ran, and skipping may miss more than it aims to")
		return bundle, nil
	}
	experiment := eval.Experiment{Projects: projects, Settings: eval.Sweep(infer.GateHybridCISave), Conditions: replay.Conditions{Seed: o.seed}}
	job := &foldsJob{}
	job.corpus.Do(func() { job.corpus.value = corpus })
	result, err := job.run(ctx, env, experiment, o.folds, workers.Cluster{}, "")
	if err != nil {
		return nil, err
	}
	bundle.HeldOut = result.Metrics().HeldOut()
	if point, measured := bundle.AtRecall(infer.CautiousRecall); measured {
		bundle.HybridCISave.Threshold = point.Threshold
	}
	return bundle, nil
}

func (o trainOptions) trainTests(_ context.Context, env cli.Env, data string) (*models.Bundle, error) {
	bundle, err := openOrStartBundle(env, o.out)
	if err != nil {
		return nil, err
	}
	projects, err := loadDataset(env, data)
	if err != nil {
		return nil, err
	}
	bundle.TestRisk, err = train.NewCorpus(datasets.WithTestResults(projects), train.Pretrained{}, o.seed).FitTestRisk()
	if err == nil && bundle.TestRisk.Model == nil {
		err = fmt.Errorf("%s has no per-test results with a failure to learn from; add some with `cisave-lab import tests`", data)
	}
	return bundle, err
}

func (o trainOptions) ciSkip(ctx context.Context) (train.CISkipModel, error) {
	repositories, err := readRepositories(o.ciSkipList)
	if err != nil {
		return train.CISkipModel{}, err
	}
	projects := make([]*datasets.Project, len(repositories))
	err = parallel.Try(len(repositories), func(i int) error {
		repo, err := git.Open(ctx, repositories[i].path)
		var commits []*datasets.Commit
		if err == nil {
			commits, err = mine.Branch(ctx, repo)
		}
		if err != nil {
			return fmt.Errorf("mining %q: %w", repositories[i].project, err)
		}
		projects[i] = train.CISkipProject(repositories[i].project, commits)
		return nil
	})
	if err != nil {
		return train.CISkipModel{}, err
	}
	return train.FitCISkip(projects, o.seed)
}
