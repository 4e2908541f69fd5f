package ci

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/git"
	"github.com/cisave/cisave/internal/mine"
	"github.com/cisave/cisave/models"
)

type decideOptions struct {
	dir, base, model  string
	technique         infer.Technique
	recall, threshold float64
	pullRequest       int64
	noGuards          bool
	format            cli.Format
	// given reports whether a flag was on the command line.
	given func(flag string) bool
}

func decideCommand(env cli.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "decide --base REV",
		Short: "Say whether the change since a tested commit needs a build, and why",
		Long: `Decide judges everything that differs from the base, uncommitted and untracked
files included. The base must be a commit that passed the whole suite.

It exits with 0 for both "run" and "skip". Whatever keeps it from judging the
change, such as a missing base, gives "run". Skip only on an explicit "skip".`,
		Args: cobra.NoArgs,
	}
	flags := cmd.Flags()
	o := decideOptions{technique: infer.HybridCISave, given: flags.Changed}
	flags.StringVar(&o.base, "base", "", "a commit that passed the whole suite")
	flags.StringVarP(&o.dir, "directory", "C", ".", "a folder of the repository")
	flags.StringVar(&o.model, "model", models.DefaultBundle, "the bundle's folder")
	flags.Float64Var(&o.recall, "recall", 0, "the share of failing builds that the median held-out project ran (default: the bundle's own threshold)")
	flags.Float64Var(&o.threshold, "threshold", 0, "the lowest risk that runs, instead of --recall")
	flags.Int64Var(&o.pullRequest, "pull-request", 0, "the number of the pull request being built; in CI, other runs are never skipped")
	flags.BoolVar(&o.noGuards, "no-guards", false, "lift every guard, to match the paper")
	cli.Choice(cmd, &o.technique, "technique", "who decides", infer.Techniques()...)
	cli.FormatFlag(cmd, &o.format)
	cmd.MarkFlagsMutuallyExclusive("recall", "threshold")

	cmd.RunE = cli.Action(func(ctx context.Context, _ []string) error {
		if err := o.check(); err != nil {
			return err
		}
		ctx, stop := cli.Interruptible(ctx)
		defer stop()
		plan, err := o.decide(ctx, env)
		if ctx.Err() != nil {
			return errors.New("interrupted")
		}
		if err != nil {
			plan = infer.RunEverything(err.Error())
		}
		return cli.Print(env, o.format, plan, printPlan)
	})
	return cmd
}

func (o decideOptions) check() error {
	if o.pullRequest < 0 {
		return cli.Usagef("--pull-request is %d; it must be a pull request's number", o.pullRequest)
	}
	if o.technique != infer.HybridCISave && (o.given("recall") || o.given("threshold")) {
		return cli.Usagef("%s has one setting; --recall and --threshold are for %s", o.technique, infer.HybridCISave)
	}
	return errors.Join(cli.CheckShare("recall", o.recall), cli.CheckShare("threshold", o.threshold))
}

func (o decideOptions) decide(ctx context.Context, env cli.Env) (infer.Plan, error) {
	bundle, err := models.Open(o.model)
	if err != nil {
		return infer.Plan{}, err
	}
	engine, err := infer.NewEngine(bundle)
	if err != nil {
		return infer.Plan{}, fmt.Errorf("bundle %s: %w", o.model, err)
	}
	setting, err := o.setting(bundle)
	if err != nil {
		return infer.Plan{}, err
	}
	request, tests, err := o.inspect(ctx, env)
	if err != nil {
		return infer.Plan{}, err
	}
	return engine.Decide(request, tests, &infer.History{}, setting, infer.Guarding(!o.noGuards)), nil
}

func (o decideOptions) setting(bundle *models.Bundle) (infer.Setting, error) {
	setting := infer.Setting{Technique: o.technique, Threshold: bundle.Gate.Threshold}
	switch {
	case o.technique != infer.HybridCISave:
		setting.Threshold = infer.VoteThreshold
	case o.given("threshold"):
		setting.Threshold = o.threshold
	case o.given("recall"):
		point, measured := bundle.AtRecall(o.recall)
		if !measured {
			return setting, fmt.Errorf("bundle %s has no held-out figures to find --recall in; pass --threshold instead", o.model)
		}
		setting.Threshold = point.Threshold
	}
	return setting, nil
}

// inspect reads the request from the checkout.
func (o decideOptions) inspect(ctx context.Context, env cli.Env) (infer.Request, []*datasets.TestFile, error) {
	repo, err := git.Open(ctx, o.dir)
	if err != nil {
		return infer.Request{}, nil, fmt.Errorf("%w; run cisave inside a git checkout", err)
	}
	head, err := repo.ResolveCommit(ctx, "HEAD")
	if err != nil {
		return infer.Request{}, nil, errors.New("the repository has no commit checked out")
	}
	request := infer.Request{Commit: head, Line: repo.Branch(ctx), Time: env.Now(), Off: strings.EqualFold(env.Getenv("CISAVE"), "off")}
	switch {
	case o.pullRequest != 0:
		request.Line = datasets.PullRequestLine(o.pullRequest)
	case inCI(env):
		request.Protected = infer.OnlyPullRequests + "; pass --pull-request NUMBER when building one"
	case slices.Contains(repo.DefaultBranches(ctx), request.Line):
		request.Protected = fmt.Sprintf("%q is the default branch, which always runs", request.Line)
	}
	if o.base == "" {
		return request, nil, nil
	}
	base, err := repo.ResolveCommit(ctx, o.base)
	if err != nil {
		return request, nil, fmt.Errorf("the base %q is not a commit in this clone; correct it, or check out with full history (fetch-depth: 0)", o.base)
	}
	checkout, err := mine.Since(ctx, repo, base, head, request.Time)
	request.Change = features.Fold(checkout.Steps...)
	return request, checkout.Tests, err
}

// inCI knows that Jenkins, Azure Pipelines and TeamCity may not set CI.
func inCI(env cli.Env) bool {
	return slices.ContainsFunc([]string{"CI", "JENKINS_URL", "TF_BUILD", "TEAMCITY_VERSION"}, func(name string) bool {
		return !slices.Contains([]string{"", "false", "0"}, strings.ToLower(env.Getenv(name)))
	})
}

func printPlan(out io.Writer, plan infer.Plan) {
	fmt.Fprintf(out, "decision: %s\n", plan.Action)
	if plan.Risk == nil {
		fmt.Fprintln(out, "risk: unknown")
	} else {
		fmt.Fprintf(out, "risk: %.4f\n", *plan.Risk)
	}
	fmt.Fprintln(out, "reasons:")
	for _, reason := range plan.Reasons {
		fmt.Fprintf(out, "  - %s\n", reason)
	}
}
