package plans

import (
	"cmp"
	"slices"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/job/pipeline"
	"github.com/cisave/cisave/internal/runner"
)

// Share says which of a plan's tests are one job's. The zero value is all that the plan runs.
type Share struct {
	// Shard is zero if the job leaves nothing to others.
	Shard pipeline.Shard
	// Everything means that the job also takes its share of the tests that the plan leaves out.
	Everything bool
	// CollectAll means that the job's command may find other tests than the one that left the plan's trace.
	CollectAll bool
}

// Alone returns the share that the job would have if it were the only shard.
func (s Share) Alone() Share { return Share{Everything: s.Everything, CollectAll: true} }

// WithEverything returns the same shard's share of all tests.
func (s Share) WithEverything() Share { return Share{Shard: s.Shard, Everything: true} }

// Selection returns one job's work. Tests are selected first and shared out after, so that shards are even.
// The first shard also takes the tests that cisave does not know, and the code that must be compiled.
func (p Plan) Selection(r runner.Runner, share Share) runner.Selection {
	selection := runner.Selection{
		SkipBuild:   p.Action == infer.Skip && !share.Everything,
		Full:        p.Action == infer.Run || share.Everything,
		OrderAsked:  p.Reorder || p.OrderAsked,
		Files:       make(map[string]bool, len(p.Tests)),
		PassedTests: map[string]int{},
	}
	// A full run is the suite as its authors run it, and so is any run whose tests may depend on their order.
	mayReorder := selection.OrderAsked || (r != runner.Unknown && !r.SharesProcess())
	selection.Reorder = p.Reorder || (mayReorder && !selection.Full)

	for _, test := range p.Tests {
		selection.Files[test.File] = test.Run || share.Everything
	}
	isFirstShard := share.Shard.Index <= 1
	if isFirstShard {
		selection.RunUnknown = !selection.SkipBuild
		selection.Compile = p.Compile
		selection.CompileAll = selection.Full || p.Unbounded
	}
	p.addUnits(&selection, r, share)
	if p.Evidence != nil && !selection.Full {
		selection.SkipCases = p.Evidence.SkipCases
		// A shard needs the runner's whole list, to see whether the command splits the tests too.
		if share.Shard.IsWhole() && !share.CollectAll {
			selection.Uncollected = p.Evidence.Uncollected
		}
	}
	return selection
}

// addUnits puts each of the runner's units either among those that a selection runs or among those that it skips.
func (p Plan) addUnits(selection *runner.Selection, r runner.Runner, share Share) {
	units := p.units(r)
	shardOf := assignShards(units, max(share.Shard.Count, 1))
	ownShard := max(share.Shard.Index, 1)
	runsOnEveryShard := p.unitsOfEveryShard(r, share)
	unguarded := p.unitsToRunWith(r, share, func(file string) bool { return !p.Sharing.isRequired(file) })

	for _, u := range units {
		isOwn := shardOf[u.name] == ownShard
		if (u.run || share.Everything) && (isOwn || runsOnEveryShard[u.name]) {
			selection.Run = append(selection.Run, u.name)
			continue
		}
		selection.Skip = append(selection.Skip, u.name)
		if unguarded[u.name] {
			selection.Unguarded = append(selection.Unguarded, u.name)
		}
		if count, ok := p.PassedTests[u.name]; ok && isOwn && !selection.SkipBuild {
			selection.PassedTests[u.name] = count
		}
	}
}

// Rest returns one job's share of the tests that the plan leaves out.
func (p Plan) Rest(r runner.Runner, share Share) runner.Selection {
	planned := p.Selection(r, share)
	all := p.Selection(r, share.WithEverything())
	isPlanned := runner.SetOf(planned.Run)
	return runner.Selection{
		Run:        slices.DeleteFunc(all.Run, func(unit string) bool { return isPlanned[unit] }),
		Skip:       slices.Concat(all.Skip, planned.Run),
		RunUnknown: all.RunUnknown && !planned.RunUnknown,
	}
}

// unit is what a runner can run or leave out: a file, a package or a class.
type unit struct {
	name string
	// run is set if the plan runs any of its files.
	run bool
	// timedSeconds adds up its files whose time is known, and untimedFiles counts the others.
	timedSeconds float64
	untimedFiles int
	// seconds is the estimate for all of its files.
	seconds float64
}

// units groups the tests that a runner can run, in the plan's order.
func (p Plan) units(r runner.Runner) []*unit {
	var units []*unit
	byName := map[string]*unit{}
	for _, test := range p.Tests {
		name, runnable := r.Unit(test.File)
		if !runnable {
			continue
		}
		u := byName[name]
		if u == nil {
			u = &unit{name: name}
			byName[name] = u
			units = append(units, u)
		}
		u.run = u.run || test.Run
		if test.Seconds == nil {
			u.untimedFiles++
		} else {
			u.timedSeconds += *test.Seconds
		}
	}

	// No unit is free, or one shard would get all those that took no time.
	const overhead = 0.001
	usual := p.usualSeconds()
	for _, u := range units {
		u.seconds = u.timedSeconds + (float64(u.untimedFiles)*usual + overhead)
	}
	return units
}

// usualSeconds stands in for the time of a file that has never been timed. It is the median of the others, or 1.
func (p Plan) usualSeconds() float64 {
	var times []float64
	for _, test := range p.Tests {
		if test.Seconds != nil {
			times = append(times, *test.Seconds)
		}
	}
	if len(times) == 0 {
		return 1
	}
	slices.Sort(times)
	return times[len(times)/2]
}

// assignShards returns the shard of each unit, counting from 1. It gives the longest unit to the emptiest shard, and
// places the units that run before the others. Every job arrives at the same result, whatever the order of the units.
func assignShards(units []*unit, count int) map[string]int {
	longestFirst := slices.SortedFunc(slices.Values(units), func(a, b *unit) int {
		return cmp.Or(cmp.Compare(b.seconds, a.seconds), cmp.Compare(a.name, b.name))
	})

	shardOf := make(map[string]int, len(units))
	loads := make([]float64, count)
	for _, run := range []bool{true, false} {
		for _, u := range longestFirst {
			if u.run != run {
				continue
			}
			emptiest := slices.Index(loads, slices.Min(loads))
			loads[emptiest] += u.seconds
			shardOf[u.name] = emptiest + 1
		}
	}
	return shardOf
}
