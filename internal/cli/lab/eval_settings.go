package lab

import (
	"cmp"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/eval/rivals"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/job/config"
)

// replayOptions say what an evaluation replays.
type replayOptions struct {
	techniques                    []string
	thresholds, recalls, percents []float64
	times                         []string
	batches                       []int
	noGuards, revealSkipped       bool
	replay.Conditions
}

func (o *replayOptions) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringSliceVar(&o.techniques, "technique", nil, "the techniques to replay, of those above (default: all that the data allows)")
	flags.Float64SliceVar(&o.thresholds, "threshold", nil, "fixed thresholds for whole builds: hybridcisave's (default: a sweep from 0 to 1), and those of any other that --technique names")
	flags.Float64SliceVar(&o.recalls, "recall", nil, "the shares of failing builds that cisave aims to catch, by skipping builds and, apart, by cutting tests (default: a sweep)")
	flags.StringSliceVar(&o.times, "time", nil, "cut cisave's order of tests to these times, such as 90s or 10m")
	flags.Float64SliceVar(&o.percents, "percent", nil, "cut it to these percentages of the suite's time, or of its tests if none is timed")
	flags.IntSliceVar(&o.batches, "batch", []int{10}, "the numbers of builds that DynaQFocus's queue serves at once")
	flags.BoolVar(&o.noGuards, "no-guards", false, "lift every guard, to match the papers")
	flags.BoolVar(&o.revealSkipped, "reveal-skipped", false, "learn from the results of skipped tests, as the Ericsson paper does and no pipeline can")
	conditionFlags(cmd, &o.Conditions)
}

func (o replayOptions) cuts() (cuts []infer.Cut, err error) {
	add := func(kind infer.CutKind, values ...float64) {
		for _, value := range values {
			if cut := (infer.Cut{Kind: kind, Value: value}); !slices.Contains(cuts, cut) {
				cuts = append(cuts, cut)
				err = cmp.Or(err, cut.Check())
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

// gates returns the techniques for whole builds that are asked for. A rival must be named.
func (o replayOptions) gates() []infer.Gate {
	all := infer.Gates()
	if len(o.techniques) > 0 {
		all = append(all, rivals.Names()...)
	}
	return slices.DeleteFunc(all, func(t infer.Gate) bool { return !o.asksFor(infer.Technique(t)) })
}

func hasRange(technique infer.Gate) bool { return len(eval.Sweep(technique)) > 1 }

// check finds what is wrong whatever the data.
func (o replayOptions) check() error {
	all := infer.Techniques()
	for _, rival := range rivals.Names() {
		all = append(all, infer.Technique(rival))
	}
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
	case len(o.thresholds) > 0 && !slices.ContainsFunc(o.gates(), hasRange):
		return cli.Usagef("--threshold is for a technique with a range of them, such as %s or %s, and --technique names none", infer.GateCISave, infer.GateHybridCISave)
	case len(cuts) > 0 && !o.asksFor(infer.Technique(infer.GateCISave)) && !o.asksFor(infer.Technique(infer.StrategyCISaveRisk)):
		return cli.Usagef("--recall, --time and --percent are for %s and %s, which --technique leaves out", infer.GateCISave, infer.StrategyCISaveRisk)
	case len(o.batches) == 0 || slices.Min(o.batches) < 1:
		return cli.Usagef("--batch must be at least 1")
	}
	return checkTeam(o.Team)
}

// settings returns those of a technique that gates builds.
func (o replayOptions) settings(technique infer.Gate) (settings []infer.GateSetting) {
	if technique == infer.GateCISave {
		for _, recall := range slices.Backward(distinct(o.recalls)) {
			settings = append(settings, infer.AtRecall(recall))
		}
	}
	if hasRange(technique) && (technique != infer.GateCISave || len(o.techniques) > 0) {
		settings = append(settings, eval.Thresholds(technique, distinct(o.thresholds))...)
	}
	if len(settings) == 0 {
		return eval.Sweep(technique)
	}
	return settings
}

func distinct[T cmp.Ordered](values []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

// experiment lacks only its models.
func (o replayOptions) experiment(projects []*datasets.Project) (eval.Experiment, error) {
	x := eval.Experiment{
		Projects: projects, RevealSkipped: o.revealSkipped, Batches: distinct(o.batches),
		Conditions: o.Conditions,
	}
	x.Guards = infer.Guards(!o.noGuards)
	// Builds known only from their tests, and never mined, give a gate nothing to go on.
	gates := slices.ContainsFunc(projects, func(p *datasets.Project) bool { return !p.HasTestResults() || p.IsMined() })
	insists := len(o.techniques)+len(o.thresholds) > 0
	for _, technique := range o.gates() {
		if gates || (insists && technique != infer.GateCISave) {
			x.Settings = append(x.Settings, o.settings(technique)...)
		}
	}
	if len(datasets.WithTestResults(projects)) == 0 {
		onlyForTests := func(name string) bool { return !slices.Contains(o.gates(), infer.Gate(name)) }
		if len(o.times)+len(o.percents) > 0 || o.revealSkipped || slices.ContainsFunc(o.techniques, onlyForTests) {
			return x, errors.New("ordering and selecting tests needs per-test results, and the dataset has none; add them with `cisave-lab import tests`, or replay only techniques for whole builds")
		}
		return x, nil
	}
	cuts, err := o.cuts()
	for _, technique := range infer.Strategies() {
		if o.asksFor(infer.Technique(technique)) {
			x.Arms = append(x.Arms, eval.TestArms(infer.Technique(technique), cuts)...)
		}
	}
	if (gates || insists) && o.asksFor(infer.Technique(infer.GateHybridCISave)) {
		x.Arms = append(x.Arms, eval.TestArms(infer.Technique(infer.GateHybridCISave), nil)...)
	}
	return x, err
}
