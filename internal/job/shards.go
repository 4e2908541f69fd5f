package job

import (
	"cmp"
	"slices"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/job/pipeline"
	"github.com/cisave/cisave/internal/runner"
)

// unit is what a runner can run or leave out: a file, a Go package or a class.
type unit struct {
	name             string
	run              bool
	seconds, untimed float64
}

// Selection returns one shard's work. Tests are selected first and shared out
// after, so that shards are even. With everything, the shard also takes its share of those left out.
func (p Plan) Selection(r runner.Runner, shard pipeline.Shard, everything bool) runner.Selection {
	own := max(shard.Index, 1) - 1
	skip := p.Action == infer.Skip && !everything
	selection := runner.Selection{
		SkipBuild:  skip,
		Unknown:    own == 0 && !skip,
		Full:       everything || p.Action == infer.Run,
		OrderAsked: p.Reorder || p.OrderAsked,
		Files:      make(map[string]bool, len(p.Tests)),
	}
	// A full run is the suite as its authors run it, and so is any run whose tests may depend on their order.
	mayReorder := selection.OrderAsked || (r != runner.Unknown && !r.SharesProcess())
	selection.Reorder = p.Reorder || (mayReorder && !selection.Full)
	for _, test := range p.Tests {
		selection.Files[test.File] = test.Run || everything
	}
	if own == 0 {
		selection.Compile = p.Compile
		selection.CompileAll = selection.Full || p.Unbounded
	}

	units := p.units(r)
	shards := assign(units, max(shard.Count, 1))
	ofEveryShard := p.unitsOfEveryShard(r, everything)
	unrequired := p.unitsWith(r, everything, func(file string) bool { return !p.Sharing.isRequired(file) })
	selection.PassedTests = map[string]int{}
	for _, u := range units {
		isOwn := shards[u.name] == own
		if (u.run || everything) && (isOwn || ofEveryShard[u.name]) {
			selection.Run = append(selection.Run, u.name)
			continue
		}
		selection.Skip = append(selection.Skip, u.name)
		if unrequired[u.name] {
			selection.Unguarded = append(selection.Unguarded, u.name)
		}
		if count, known := p.PassedTests[u.name]; known && isOwn && !skip {
			selection.PassedTests[u.name] = count
		}
	}
	return selection
}

// Rest returns one shard's share of the tests that the plan leaves out.
func (p Plan) Rest(r runner.Runner, shard pipeline.Shard, everything bool) runner.Selection {
	planned := p.Selection(r, shard, everything)
	all := p.Selection(r, shard, true)
	rest := runner.Selection{Skip: slices.Concat(all.Skip, planned.Run), Unknown: all.Unknown && !planned.Unknown}
	runs := map[string]bool{}
	for _, name := range planned.Run {
		runs[name] = true
	}
	rest.Run = slices.DeleteFunc(all.Run, func(name string) bool { return runs[name] })
	return rest
}

// units keeps the plan's order. A unit runs if any of its files does.
func (p Plan) units(r runner.Runner) (units []*unit) {
	byName := map[string]*unit{}
	for _, test := range p.Tests {
		name, runnable := r.Unit(test.File)
		if !runnable {
			continue
		}
		if byName[name] == nil {
			byName[name] = &unit{name: name}
			units = append(units, byName[name])
		}
		u := byName[name]
		u.run = u.run || test.Run
		if test.Seconds == nil {
			u.untimed++
		} else {
			u.seconds += *test.Seconds
		}
	}
	// A file that has never been timed is taken to be a usual one. No file is free.
	var times []float64
	for _, test := range p.Tests {
		if test.Seconds != nil {
			times = append(times, *test.Seconds)
		}
	}
	usual := 1.0
	slices.Sort(times)
	if len(times) > 0 {
		usual = times[len(times)/2]
	}
	for _, u := range units {
		u.seconds += u.untimed*usual + 0.001
	}
	return units
}

// assign gives the longest unit to the emptiest shard, in an order that every job arrives at.
func assign(units []*unit, count int) map[string]int {
	shards := make(map[string]int, len(units))
	longestFirst := slices.SortedFunc(slices.Values(units), func(a, b *unit) int {
		return cmp.Or(cmp.Compare(b.seconds, a.seconds), cmp.Compare(a.name, b.name))
	})
	loads := make([]float64, count)
	for _, selected := range []bool{true, false} {
		for _, u := range longestFirst {
			if u.run == selected {
				shards[u.name] = slices.Index(loads, slices.Min(loads))
				loads[shards[u.name]] += u.seconds
			}
		}
	}
	return shards
}
