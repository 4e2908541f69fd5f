package lab

import (
	"math"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/lab/experiments"
	"github.com/cisave/cisave/internal/lab/workers"
)

// defaultTarget is the share of failing builds to see.
const defaultTarget = 0.95

// experimentCommand is what the commands `eval` and `study` have in common.
type experimentCommand struct {
	env     cli.Env
	cmd     *cobra.Command
	out     string
	cluster workers.Cluster
	format  cli.Format
}

// addFlags adds the flags of both commands, some of which set the conditions of the replays.
func (c *experimentCommand) addFlags(conditions *replay.Conditions) {
	const teamDefault = " (default: measured for Herzig15, and 1 for Theo)"
	flags := c.cmd.Flags()
	flags.StringVar(&c.out, "out", "", "the folder for the results")
	flags.Float64Var(&conditions.Team.Engineers, "engineers", 0, "how many wait on a missed failure"+teamDefault)
	flags.Float64Var(&conditions.Team.DelayHours, "delay-hours", 0, "how long they wait"+teamDefault)
	flags.BoolVar(&conditions.AwaitFinish, "await-finish", false,
		"learn a whole build's outcome only once it has finished, as a pipeline does")
	seedFlag(c.cmd, &conditions.Seed)
	optionalClusterFlags(c.cmd, &c.cluster)
	cli.FormatFlag(c.cmd, &c.format)
	cli.Require(c.cmd, "out")
}

// openWorkspace reads what a filter keeps of the dataset.
func (c *experimentCommand) openWorkspace(dataDir string, filter datasets.Filter) (experiments.Workspace, error) {
	collectSooner(c.env)
	workspace := c.newWorkspace(dataDir, filter)
	projects, err := loadFor(c.env, dataDir, filter, c.cluster)
	workspace.Projects = projects
	return workspace, err
}

// newWorkspace returns one without projects.
func (c *experimentCommand) newWorkspace(dataDir string, filter datasets.Filter) experiments.Workspace {
	return experiments.Workspace{
		DataDir:       dataDir,
		Filter:        filter,
		OutDir:        c.out,
		Cluster:       c.cluster,
		Command:       commandLine(c.cmd),
		Release:       cli.Version(),
		Notef:         c.env.Notef,
		Progress:      progressBars(c.env),
		Interruptible: cli.Interruptible,
	}
}

func (c *experimentCommand) noteReport() {
	c.env.Notef("wrote %s", filepath.Join(c.out, "report.html"))
}

// progressBars draws a bar for each set of tasks, but only on a terminal.
func progressBars(env cli.Env) eval.Progress {
	return func(label string, total int) func() { return progress(env, label, total) }
}

func checkFolds(folds int) error {
	if folds < 2 {
		return cli.Usagef("--folds is %d; it must be at least 2", folds)
	}
	return nil
}

func checkTeam(team features.Team) error {
	if !isFiniteFromZero(team.Engineers) || !isFiniteFromZero(team.DelayHours) {
		return cli.Usagef("--engineers and --delay-hours must be positive numbers")
	}
	return nil
}

// isFiniteFromZero is false for NaN too.
func isFiniteFromZero(value float64) bool { return value >= 0 && !math.IsInf(value, 1) }
