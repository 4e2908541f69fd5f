package lab

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/lab/mining"
	"github.com/cisave/cisave/internal/lab/workers"
)

// datasetMining is the command `mine`.
type datasetMining struct {
	env      cli.Env
	listPath string
	cluster  workers.Cluster
	format   cli.Format
}

func mineCommand(env cli.Env) *cobra.Command {
	c := &datasetMining{env: env}
	cmd := &cobra.Command{
		Use:   "mine DATA --repos REPOS.tsv",
		Short: "Add what git knows about each build's change",
		Long: `Mine reads each project's repository, and never fetches or changes it. It does
only what the dataset still lacks, so run it again to resume or to add new builds.`,
		Args: cobra.ExactArgs(1),
		RunE: cli.Action(c.run),
	}

	cmd.Flags().StringVar(&c.listPath, "repos", "", "a file with lines of: project, tab, path of its repository")
	optionalClusterFlags(cmd, &c.cluster)
	cli.FormatFlag(cmd, &c.format)
	cli.Require(cmd, "repos")
	return cmd
}

func (c *datasetMining) run(ctx context.Context, args []string) error {
	// On an interrupt, each task saves what it has mined so far.
	ctx, stop := cli.Interruptible(ctx)
	defer stop()

	projects, err := c.mine(ctx, store.Dataset(args[0]))
	if ctx.Err() != nil {
		return errors.New("interrupted; the same command resumes")
	}
	if err != nil {
		return err
	}

	report := mining.NewReport(projects)
	for _, project := range report.Projects {
		if project.Problem != "" {
			c.env.Notef("%q was not mined: %s", project.Project, project.Problem)
		}
	}
	if !report.AnyMined() {
		return fmt.Errorf("no project could be mined; check the names and paths in %s", c.listPath)
	}
	return cli.Print(c.env, c.format, report, printMining)
}

// mine runs the job's tasks in this process, or on the workers that the flags name.
func (c *datasetMining) mine(ctx context.Context, dataset store.Dataset) ([]mining.ProjectReport, error) {
	job, err := mining.NewJob(dataset, c.listPath)
	if err != nil {
		return nil, err
	}
	options := taskOptions{cluster: c.cluster, shared: string(job.Dataset), label: "mining"}
	return runTasks(ctx, c.env, job, len(job.Targets), options)
}

func printMining(out io.Writer, report mining.Report) {
	percent := func(part, whole int) string { return eval.Number(float64(part) / float64(whole)).Percent() }

	fmt.Fprintf(out, "mined %d new commits; %d of %d builds (%s) have facts from git\n",
		report.NewCommits(), report.MinedBuilds, report.Builds, percent(report.MinedBuilds, report.Builds))
	fmt.Fprintf(out, "resolved %d of %d failed test names (%s) to files\n",
		report.ResolvedNames, report.Names, percent(report.ResolvedNames, report.Names))
	fmt.Fprintf(out, "%d of %d failed builds name a test, and %d (%s of those) have one resolved\n",
		report.NamedBuilds, report.FailedBuilds,
		report.ResolvedBuilds, percent(report.ResolvedBuilds, report.NamedBuilds))
}
