package lab

import (
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/job/config"
)

// selectionFlags are the flags of `eval` that say which techniques and settings to replay.
type selectionFlags struct {
	techniques    []string
	thresholds    []float64
	recalls       []float64
	percents      []float64
	times         []string
	batchPushes   []int
	batchWaits    []time.Duration
	batchSizes    []int
	revealSkipped bool
}

func (f *selectionFlags) addTo(flags *pflag.FlagSet) {
	flags.StringSliceVar(&f.techniques, "technique", nil,
		"the techniques to replay, of those above (default: all that the data allows)")
	floatsFlag(flags, &f.thresholds, "threshold",
		"fixed thresholds for whole builds: hybridcisave's (default: a sweep from 0 to 1), "+
			"and those of any other that --technique names")
	floatsFlag(flags, &f.recalls, "recall",
		"the shares of failing builds that cisave aims to catch, by skipping builds and, apart, by cutting tests "+
			"(default: a sweep)")
	flags.StringSliceVar(&f.times, "time", nil, "cut cisave's order of tests to these times, such as 90s or 10m")
	floatsFlag(flags, &f.percents, "percent",
		"cut it to these percentages of the suite's time, or of its tests if none is timed")
	flags.IntSliceVar(&f.batchPushes, "batch-pushes", nil,
		"replay testing the default branch in batches of so many pushes, beside the gate and with it (default: 4)")
	flags.DurationSliceVar(&f.batchWaits, "batch-wait", nil,
		"the longest that a push waits for its batch to fill (default: 1h)")
	flags.IntSliceVar(&f.batchSizes, "batch", []int{10}, "the numbers of builds that DynaQFocus's queue serves at once")
	flags.BoolVar(&f.revealSkipped, "reveal-skipped", false,
		"learn from the results of skipped tests, as the Ericsson paper does and no pipeline can")
}

// parse returns only usage errors.
func (f *selectionFlags) parse() (eval.Selection, error) {
	techniques, err := parseTechniques(f.techniques)
	if err != nil {
		return eval.Selection{}, err
	}
	cuts, err := f.parseCuts()
	if err != nil {
		return eval.Selection{}, err
	}
	selection := eval.Selection{
		Techniques:    techniques,
		Thresholds:    f.thresholds,
		Cuts:          cuts,
		Batches:       f.batches(),
		BatchSizes:    f.batchSizes,
		RevealSkipped: f.revealSkipped,
	}
	return selection, checkSelection(selection)
}

// batches returns each size with each wait, or none if neither flag is given.
func (f *selectionFlags) batches() []replay.Batch {
	pushes, waits := f.batchPushes, f.batchWaits
	if pushes == nil && waits == nil {
		return nil
	}
	if pushes == nil {
		pushes = []int{4}
	}
	if waits == nil {
		waits = []time.Duration{time.Hour}
	}
	var batches []replay.Batch
	for _, size := range pushes {
		for _, wait := range waits {
			batches = append(batches, replay.Batch{Size: size, Wait: wait})
		}
	}
	return batches
}

func parseTechniques(names []string) ([]infer.Technique, error) {
	known := eval.Techniques()
	var techniques []infer.Technique
	for _, name := range names {
		if !slices.Contains(known, infer.Technique(name)) {
			return nil, cli.Usagef("there is no technique %q; choose from %v", name, known)
		}
		techniques = append(techniques, infer.Technique(name))
	}
	return techniques, nil
}

// parseCuts returns those of --recall, --percent and --time, in that order, each once.
func (f *selectionFlags) parseCuts() ([]infer.Cut, error) {
	var given []infer.Cut
	for _, recall := range f.recalls {
		given = append(given, infer.Cut{Kind: infer.ByRecall, Value: recall})
	}
	for _, percent := range f.percents {
		given = append(given, infer.Cut{Kind: infer.ByPercent, Value: percent})
	}
	for _, text := range f.times {
		var seconds config.Seconds
		if err := seconds.Set(text); err != nil {
			return nil, cli.Usagef("--time %w", err)
		}
		given = append(given, infer.Cut{Kind: infer.ByTime, Value: float64(seconds)})
	}

	var cuts []infer.Cut
	for _, cut := range given {
		if err := cut.Check(); err != nil {
			return nil, cli.Usagef("--%w", err) // The error begins with the kind of cut, which names its flag.
		}
		if !slices.Contains(cuts, cut) {
			cuts = append(cuts, cut)
		}
	}
	return cuts, nil
}

// checkSelection refuses values that are out of range, and flags that would have no effect.
func checkSelection(selection eval.Selection) error {
	for _, threshold := range selection.Thresholds {
		if err := cli.CheckShare("threshold", threshold); err != nil {
			return err
		}
	}
	if len(selection.Thresholds) > 0 && !selection.TakesThresholds() {
		const format = "--threshold is for a technique with a range of them, such as %s or %s, " +
			"and --technique names none"
		return cli.Usagef(format, infer.GateCISave, infer.GateHybridCISave)
	}
	if len(selection.Cuts) > 0 && !selection.TakesCuts() {
		const format = "--recall, --time and --percent are for %s and %s, which --technique leaves out"
		return cli.Usagef(format, infer.StrategyCISave, infer.StrategyCISaveRisk)
	}
	for _, batch := range selection.Batches {
		if batch.Size < 2 || batch.Wait < time.Second {
			return cli.Usagef("--batch-pushes must be at least 2, and --batch-wait at least 1s")
		}
	}
	if len(selection.BatchSizes) == 0 || slices.Min(selection.BatchSizes) < 1 {
		return cli.Usagef("--batch must be at least 1")
	}
	return nil
}
