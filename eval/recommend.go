package eval

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/binomial"
)

// Recommendation is a recall for one project. It is chosen on the earlier two
// thirds of its builds, and checked on the rest, which had no say in the choice.
type Recommendation struct {
	// Target is the share of failing builds that must be seen.
	Target float64 `json:"target"`
	// Recall is nil if the earlier builds have too few failures to choose by. At 1, nothing is skipped.
	Recall  *float64 `json:"recall"`
	Earlier Period   `json:"earlier"`
	Later   Period   `json:"later"`
}

// Period is what the recommended setting did to a stretch of builds.
type Period struct {
	FirstBuild int64 `json:"first_build"`
	Builds     int   `json:"builds"`
	Failed     int   `json:"failed"`
	// Breakages counts the runs of failures on a line, which are the independent evidence.
	Breakages int      `json:"breakages"`
	Missed    int      `json:"missed"`
	Saved     Estimate `json:"saved_duration"`
	Seen      Estimate `json:"observed_build_failures"`
}

// minBreakages is the least evidence for a choice. With fewer, even no miss at all leaves room for one in four.
const minBreakages = 10

// Recommend picks, for the experiment's only project, the recall that saved
// most while it kept the target. It never picks one below the target, since a
// lucky stretch is no promise. Outcomes are known only on finishing, as in CI.
func (x Experiment) Recommend(engine *infer.Engine, target float64) *Recommendation {
	settings := []infer.GateSetting{infer.AtRecall(1)}
	for _, setting := range Sweep(infer.GateCISave) {
		if setting.Recall > target {
			settings = append(settings, setting)
		}
	}
	settings = append(settings, infer.AtRecall(target))
	project := x.Projects[0]
	replayed := replay.Builds(engine, project, settings, replay.Conditions{Guards: x.Guards, AwaitFinish: true})
	seconds := Durations(project)
	split := len(project.Builds) * 2 / 3
	period := func(setting, from, to int) Period {
		return newPeriod(project.Builds[from:to], seconds[from:to], replayed[setting].Skipped[from:to], x.Seed)
	}

	r := &Recommendation{Target: target, Earlier: period(0, 0, split)}
	chosen := 0
	if r.Earlier.Breakages >= minBreakages {
		for s := range settings {
			if p := period(s, 0, split); float64(p.Seen.Value) >= target && p.Saved.Value > r.Earlier.Saved.Value {
				r.Earlier = p
				chosen = s
			}
		}
		r.Recall = &settings[chosen].Recall
	}
	r.Later = period(chosen, split, len(project.Builds))
	return r
}

func newPeriod(builds []datasets.Build, seconds []float64, skipped []bool, seed uint64) Period {
	figures := measure(&datasets.Project{Builds: builds}, seconds, skipped)
	p := Period{
		Builds: len(builds), Failed: figures.Failed, Breakages: figures.breakages, Missed: figures.Missed,
		Saved: Estimate{figures.SavedDuration, savedInterval(seconds, skipped, seed)},
		Seen:  Estimate{figures.ObservedBuildFailures, [2]Figure{Undefined(), Undefined()}},
	}
	if len(builds) > 0 {
		p.FirstBuild = builds[0].ID
	}
	// Failures in a row are seen or missed together, so each breakage counts once.
	if seen := float64(p.Seen.Value) * float64(p.Breakages); p.Breakages > 0 {
		p.Seen.Interval = [2]Figure{Figure(binomial.Wilson(int(seen), p.Breakages)[0]), Figure(binomial.Wilson(int(math.Ceil(seen)), p.Breakages)[1])}
	}
	return p
}

// savedInterval draws blocks of neighbouring builds, since skips come in spells.
func savedInterval(seconds []float64, skipped []bool, seed uint64) [2]Figure {
	const blocks, draws = 12, 1000
	if len(seconds) < blocks || floats.HasNaN(seconds) {
		return [2]Figure{Undefined(), Undefined()}
	}
	var saved [blocks]share
	for b := range seconds {
		saved[b*blocks/len(seconds)].add(seconds[b], skipped[b])
	}
	random := rand.New(rand.NewPCG(seed, 0))
	drawn := make([]Figure, draws)
	for d := range drawn {
		var sum share
		for range blocks {
			block := saved[random.IntN(blocks)]
			sum = share{sum.Part + block.Part, sum.Whole + block.Whole}
		}
		drawn[d] = sum.figure()
	}
	slices.Sort(drawn)
	return [2]Figure{drawn[draws/40], drawn[draws-1-draws/40]}
}

// Write says it for people.
func (r *Recommendation) Write(w io.Writer) {
	target := Figure(r.Target).Percent()
	switch {
	case r.Recall == nil:
		fmt.Fprintf(w, "no recommendation: the first %d builds broke %d times, and a choice needs %d; keep the default, or run with --observe for longer\n", r.Earlier.Builds, r.Earlier.Breakages, minBreakages)
		return
	case *r.Recall == 1:
		fmt.Fprintf(w, "recommended: --threshold 0, which skips no build; in the first %d builds, no recall saved time and saw %s of failures\n", r.Earlier.Builds, target)
		return
	}
	fmt.Fprintf(w, "recommended, to see %s of failing builds: --select all --recall %v\n", target, *r.Recall)
	fmt.Fprintf(w, "  chosen on the first %d builds: %s\n  checked on the last %d builds: %s\n", r.Earlier.Builds, r.Earlier, r.Later.Builds, r.Later)
	if float64(r.Later.Seen.Value) < r.Target {
		fmt.Fprintln(w, "  the check fell short of the target; to be safer, raise --target")
	}
	fmt.Fprintln(w, "  intervals are at 95%, and an outcome counts only once its build has finished")
}

func (p Period) String() string {
	return fmt.Sprintf("saved %s, and saw %s of %d failures", p.Saved.Percent(), p.Seen.Percent(), p.Failed)
}
