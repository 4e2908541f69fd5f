package lab

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/config"
)

// replayOptions say what an evaluation replays.
type replayOptions struct {
	techniques                    []string
	thresholds, recalls, percents []float64
	times                         []string
	batches                       []int
	team                          features.Team
	noGuards, revealSkipped       bool
}

func (o *replayOptions) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringSliceVar(&o.techniques, "technique", nil, "the techniques to replay, of those above (default: all that the data allows)")
	flags.Float64SliceVar(&o.thresholds, "threshold", nil, "hybridcisave's thresholds for whole builds (default: a sweep from 0 to 1)")
	flags.Float64SliceVar(&o.recalls, "recall", nil, "cut cisave's order to catch these shares of builds with a new failure (default: uncut, and a sweep)")
	flags.StringSliceVar(&o.times, "time", nil, "cut it to these times, such as 90s or 10m")
	flags.Float64SliceVar(&o.percents, "percent", nil, "cut it to these percentages of the suite's time, or of its tests if none is timed")
	flags.IntSliceVar(&o.batches, "batch", []int{10}, "the numbers of builds that DynaQFocus's queue serves at once")
	flags.Float64Var(&o.team.Engineers, "engineers", 0, "how many wait on a missed failure (default: measured for Herzig15, and 1 for Theo)")
	flags.Float64Var(&o.team.DelayHours, "delay-hours", 0, "how long they wait (default: measured for Herzig15, and 1 for Theo)")
	flags.BoolVar(&o.noGuards, "no-guards", false, "lift every guard, to match the papers")
	flags.BoolVar(&o.revealSkipped, "reveal-skipped", false, "learn from the results of skipped tests, as the Ericsson paper does and no pipeline can")
}

func (o replayOptions) cuts() (cuts []infer.Cut, err error) {
	add := func(kind infer.CutKind, values ...float64) {
		for _, value := range values {
			if cut := (infer.Cut{Kind: kind, Value: value}); !slices.Contains(cuts, cut) {
				cuts, err = append(cuts, cut), cmp.Or(err, cut.Check())
			}
		}
	}
	add(infer.ByRecall, o.recalls...)
	add(infer.ByPercent, o.percents...)
	for _, text := range o.times {
		var seconds config.Seconds
		if problem := seconds.Set(text); problem != nil {
			return nil, cli.Usagef("--time %w", problem)
		}
		add(infer.ByTime, float64(seconds))
	}
	if err != nil {
		return nil, cli.Usagef("--%w", err)
	}
	return cuts, nil
}

func (o replayOptions) asksFor(technique infer.Technique) bool {
	return len(o.techniques) == 0 || slices.Contains(o.techniques, string(technique))
}

// check finds what is wrong whatever the data.
func (o replayOptions) check() error {
	all := infer.Techniques()
	for _, name := range o.techniques {
		if !slices.Contains(all, infer.Technique(name)) {
			return cli.Usagef("there is no technique %q; choose from %v", name, all)
		}
	}
	cuts, err := o.cuts()
	for _, threshold := range o.thresholds {
		err = cmp.Or(err, cli.CheckShare("threshold", threshold))
	}
	switch {
	case err != nil:
		return err
	case len(o.thresholds) > 0 && !o.asksFor(infer.HybridCISave):
		return cli.Usagef("--threshold is for %s, which --technique leaves out", infer.HybridCISave)
	case len(cuts) > 0 && !o.asksFor(infer.CISave) && !o.asksFor(infer.CISaveRisk):
		return cli.Usagef("--recall, --time and --percent are for %s and %s, which --technique leaves out", infer.CISave, infer.CISaveRisk)
	case len(o.batches) == 0 || slices.Min(o.batches) < 1:
		return cli.Usagef("--batch must be at least 1")
	case !(min(o.team.Engineers, o.team.DelayHours) >= 0) || math.IsInf(o.team.Engineers+o.team.DelayHours, 0):
		return cli.Usagef("--engineers and --delay-hours must be positive numbers")
	}
	return nil
}

// experiment lacks only its models.
func (o replayOptions) experiment(projects []*datasets.Project) (eval.Experiment, error) {
	x := eval.Experiment{
		Projects: projects, Guarding: infer.Guards(!o.noGuards), Team: o.team, RevealSkipped: o.revealSkipped,
		Batches: slices.Compact(slices.Sorted(slices.Values(o.batches))),
	}
	// Builds known only from their tests, and never mined, give a gate nothing to go on.
	gates := len(o.techniques)+len(o.thresholds) > 0 || slices.ContainsFunc(projects, func(p *datasets.Project) bool { return !p.HasTestResults() || p.IsMined() })
	for _, technique := range infer.BuildTechniques() {
		switch {
		case !gates || !o.asksFor(technique):
		case technique == infer.HybridCISave && len(o.thresholds) > 0:
			for _, threshold := range slices.Compact(slices.Sorted(slices.Values(o.thresholds))) {
				x.Settings = append(x.Settings, infer.Setting{Technique: technique, Threshold: threshold})
			}
		default:
			x.Settings = append(x.Settings, eval.Sweep(technique)...)
		}
	}
	cuts, err := o.cuts()
	for _, technique := range infer.TestTechniques() {
		if o.asksFor(technique) {
			x.Arms = append(x.Arms, eval.TestArms(technique, cuts)...)
		}
	}
	if len(datasets.WithTestResults(projects)) > 0 {
		if gates && o.asksFor(infer.HybridCISave) {
			x.Arms = append(x.Arms, eval.TestArms(infer.HybridCISave, nil)...)
		}
		return x, err
	}
	if len(cuts) > 0 || o.revealSkipped || (len(o.techniques) > 0 && len(x.Arms) > 0) {
		return x, errors.New("ordering and selecting tests needs per-test results, and the dataset has none; add them with `cisave-lab import tests`, or replay only techniques for whole builds, with --threshold")
	}
	x.Arms = nil
	return x, err
}
