package ci

import (
	"github.com/spf13/cobra"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/job/config"
)

// policyOptions say how to decide. They override .cisave.toml.
type policyOptions struct {
	cmd                        *cobra.Command
	base, model                string
	technique                  infer.Technique
	selection                  config.Selection
	recall, threshold, percent float64
	time                       config.Seconds
	noGuards, observe, reorder bool
	features                   []string
}

// policyFlags names the flags of policyOptions.
var policyFlags = []string{
	"base", "model", "recall", "threshold", "time", "percent", "no-guards", "observe", "reorder", "technique", "select",
	"feature",
}

func (o *policyOptions) addFlags(cmd *cobra.Command) {
	o.cmd = cmd
	flags := cmd.Flags()
	flags.StringVar(&o.base, "base", "",
		"a commit that you know passed the whole suite (default: found in the history)")
	flags.StringVar(&o.model, "model", "", `the bundle's folder (default "default", the embedded one)`)
	flags.Float64Var(&o.recall, "recall", 0, "the share of failing builds to aim to catch, by skipping builds and the "+
		"least risky tests (default: skip nothing on a prediction)")
	flags.Var(&o.time, "time", "run the tests that find most in this time, such as 90s or 10m")
	flags.Float64Var(&o.percent, "percent", 0, "run the tests that find most in this percentage of the suite's time")
	flags.Float64Var(&o.threshold, "threshold", 0, "the lowest risk at which a build runs, instead of --recall")
	flags.BoolVar(&o.noGuards, "no-guards", false, "lift every guard, to match the papers")
	flags.BoolVar(&o.observe, "observe", false, "run everything, and record what would have been left out")
	flags.BoolVar(&o.reorder, "reorder", false,
		"put tests in order of risk even in full runs, and where they share a process")
	flags.StringSliceVar(&o.features, "feature", nil,
		"NAME=VALUE, for a feature of your own that the gate was trained on; may be repeated")
	cli.Choice(cmd, &o.technique, "technique", "who decides (default cisave)", infer.Techniques()...)
	cli.Choice(cmd, &o.selection, "select", "which tests of a build that runs are run (default dependencies)",
		config.Dependencies, config.All)

	cmd.MarkFlagsMutuallyExclusive("recall", "threshold")
	cmd.MarkFlagsMutuallyExclusive("recall", "time", "percent")
}

// check looks at the flags alone, so that a wrong one is refused even where no configuration can be read.
func (o policyOptions) check() error {
	if _, err := config.Default().With(o.choices().Overrides); err != nil {
		return cli.Usagef("%w", err)
	}
	return cli.CheckShare("threshold", o.threshold)
}

func (o policyOptions) choices() job.Choices {
	overrides := config.Overrides{
		Technique: o.technique,
		Recall:    ifGiven(o.cmd, "recall", o.recall),
		Percent:   ifGiven(o.cmd, "percent", o.percent),
		Time:      ifGiven(o.cmd, "time", o.time),
		Model:     o.model,
		Select:    o.selection,
		Observe:   ifGiven(o.cmd, "observe", o.observe),
		Reorder:   ifGiven(o.cmd, "reorder", o.reorder),
		Threshold: ifGiven(o.cmd, "threshold", o.threshold),
		NoGuards:  o.noGuards,
		Features:  o.features,
	}
	return job.Choices{Base: o.base, Overrides: overrides}
}
