package study

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/eval/compare"
	"github.com/cisave/cisave/eval/report"
	"github.com/cisave/cisave/infer"
)

// levels are the shares of failing builds seen at which the paper compares.
var levels = []float64{1, 0.96, 0.81}

// each returns a value for every item, such as a project.
func each[Item any, N ~float64](items []Item, value func(Item) N) []float64 {
	values := make([]float64, len(items))
	for i, item := range items {
		values[i] = float64(value(item))
	}
	return values
}

func saved(p eval.ProjectFigures) eval.Figure { return p.SavedDuration }
func seen(p eval.ProjectFigures) eval.Figure  { return p.ObservedBuildFailures }

func estimate(r compare.Resampled) eval.Estimate {
	low, high := r.Interval()
	return eval.Estimate{Value: eval.Figure(r[0]), Interval: [2]eval.Figure{eval.Figure(low), eval.Figure(high)}}
}

func (e evidence) median(values []float64) eval.Estimate { return estimate(e.bootstrap.Median(values)) }

func (e evidence) settingsOf(names ...infer.Gate) (settings []eval.SettingFigures) {
	for _, name := range names {
		settings = append(settings, slices.DeleteFunc(slices.Clone(e.metrics.Settings), func(s eval.SettingFigures) bool { return s.Gate != name })...)
	}
	return settings
}

// curve holds the medians of an arm's settings, in every draw.
type curve struct {
	name        infer.Gate
	settings    []eval.SettingFigures
	saved, seen []compare.Resampled
}

func (e evidence) curve(name infer.Gate) *curve {
	if e.curves[name] == nil {
		c := &curve{name: name, settings: e.settingsOf(name)}
		for _, s := range c.settings {
			c.saved = append(c.saved, e.bootstrap.Median(each(s.Projects, saved)))
			c.seen = append(c.seen, e.bootstrap.Median(each(s.Projects, seen)))
		}
		e.curves[name] = c
	}
	return e.curves[name]
}

// match is the setting of an arm that saves most at a level of safety.
type match struct {
	eval.SettingFigures
	// saved is that of the setting which each draw picks.
	saved compare.Resampled
}

func fixed(level float64) compare.Resampled { return slices.Repeat([]float64{level}, compare.Draws+1) }

// at falls back on running every build, which is safe enough for any level.
func (c *curve) at(level compare.Resampled) match {
	m := match{saved: make(compare.Resampled, len(level))}
	for d := range level {
		best := -1
		for s := range c.settings {
			if c.seen[s][d] >= level[d] && (best < 0 || c.saved[s][d] > c.saved[best][d]) {
				best = s
			}
		}
		if best >= 0 {
			m.saved[d] = c.saved[best][d]
		} else if math.IsNaN(c.seen[0][d]) {
			m.saved[d] = math.NaN()
		}
		if d == 0 && best >= 0 {
			m.SettingFigures = c.settings[best]
		} else if d == 0 {
			m.SettingFigures = c.runningEverything()
		}
	}
	return m
}

func (c *curve) runningEverything() eval.SettingFigures {
	all := eval.SettingFigures{Setting: string(c.name) + "@off", Gate: c.name, ObservedBuildFailures: 1, ObservedTestFailures: 1, P10Observed: 1, Projects: slices.Clone(c.settings[0].Projects)}
	for p := range all.Projects {
		all.Projects[p].SavedDuration *= 0 // An unknown one stays so.
	}
	return all
}

// difference is that between two medians over the same projects.
type difference struct {
	eval.Estimate
	test *compare.Test
}

func newDifference(a, b compare.Resampled, ofA, ofB []float64) difference {
	return difference{estimate(a.Minus(b)), new(compare.Paired(ofA, ofB))}
}

func (e evidence) difference(a, b []float64) difference {
	return newDifference(e.bootstrap.Median(a), e.bootstrap.Median(b), a, b)
}

func (d difference) cells(heading string, format report.Format) []report.Cell {
	test := cmp.Or(d.test, &compare.Test{})
	return []report.Cell{report.Interval(heading, format, d.Estimate), report.Number("Effect", report.Signed, test.Effect), report.Number("P", report.PValue, test.P)}
}

// sign is zero if the interval includes zero. Without one, it is the value's.
func (d difference) sign() int {
	if math.IsNaN(float64(d.Value)) || (d.Interval[0] <= 0 && d.Interval[1] >= 0) {
		return 0
	}
	return cmp.Compare(d.Value, 0)
}

// corrected applies Holm's correction to the rows of a table.
func corrected[Row any](rows []Row, of func(Row) difference) []Row {
	tests := make([]*compare.Test, len(rows))
	for i, row := range rows {
		tests[i] = of(row).test
	}
	compare.Holm(tests)
	return rows
}

// comparison is of two arms' savings at one level of safety.
type comparison struct {
	level        float64
	first, other match
	difference
}

// compareArms compares at each of levels or, if the other has one setting, at the safety that it has.
func (e evidence) compareArms(first, other infer.Gate) (comparisons []comparison) {
	a := e.curve(first)
	b := e.curve(other)
	safeties := []compare.Resampled{b.seen[0]}
	if len(b.settings) > 1 {
		safeties = nil
		for _, level := range levels {
			safeties = append(safeties, fixed(level))
		}
	}
	for _, safety := range safeties {
		c := comparison{level: safety[0], first: a.at(safety), other: b.at(safety)}
		c.difference = newDifference(c.first.saved, c.other.saved, each(c.first.Projects, saved), each(c.other.Projects, saved))
		comparisons = append(comparisons, c)
	}
	return comparisons
}

func comparisonTable(name, caption string, comparisons []comparison) report.Table {
	return report.NewTable(name, caption, corrected(comparisons, func(c comparison) difference { return c.difference }), func(c comparison) []report.Cell {
		return slices.Concat([]report.Cell{report.Text("Against", c.other.Setting), report.Number("Failures seen at least", report.Share, c.level)}, c.cells("Points more saved", report.Points), []report.Cell{
			report.Number("Other saves", report.Share, c.other.SavedDuration), report.Number("Other sees", report.Share, c.other.ObservedBuildFailures),
			report.Text("Setting", c.first.Setting), report.Number("Saves", report.Share, c.first.SavedDuration), report.Number("Sees", report.Share, c.first.ObservedBuildFailures),
		})
	})
}

// tally says how comparisons came out for the first arm.
func tally(comparisons []comparison) string {
	more := 0
	var less []string
	for _, c := range comparisons {
		if c.sign() > 0 {
			more++
		} else if c.sign() < 0 {
			less = append(less, string(c.other.Gate))
		}
	}
	text := fmt.Sprintf("saves more in %d of %d comparisons, and less in ", more, len(comparisons))
	if len(less) == 0 {
		return text + "none"
	}
	return fmt.Sprintf("%s%d (against %s)", text, len(less), strings.Join(slices.Compact(less), ", "))
}

// curveTable is only for files.
func curveTable(name string, settings []eval.SettingFigures) report.Table {
	return report.NewTable(name, "", settings, func(s eval.SettingFigures) []report.Cell {
		return []report.Cell{
			report.Text("Technique", string(s.Gate)), report.Text("Setting", s.Setting), report.Number("Saved", report.Share, s.SavedDuration),
			report.Number("Failures seen", report.Share, s.ObservedBuildFailures), report.Number("Test failures seen", report.Share, s.ObservedTestFailures),
			report.Number("Tenth percentile sees", report.Share, s.P10Observed), report.Number("Mean saved", report.Share, s.MeanSaved), report.Number("Mean seen", report.Share, s.MeanObserved),
		}
	})
}

// projectTable has each project's figures behind some comparisons, so that their tests can be repeated.
func projectTable(name string, comparisons []comparison) report.Table {
	type row struct {
		setting string
		eval.ProjectFigures
	}
	var rows []row
	listed := map[string]bool{}
	for _, c := range comparisons {
		for _, m := range []match{c.first, c.other} {
			for p := 0; p < len(m.Projects) && !listed[m.Setting]; p++ {
				rows = append(rows, row{m.Setting, m.Projects[p]})
			}
			listed[m.Setting] = true
		}
	}
	return report.NewTable(name, "", rows, func(r row) []report.Cell {
		return []report.Cell{
			report.Text("Setting", r.setting), report.Text("Project", r.Project), report.Number("Saved", report.Share, r.SavedDuration),
			report.Number("Failures seen", report.Share, r.ObservedBuildFailures), report.Number("Test failures seen", report.Share, r.ObservedTestFailures),
		}
	})
}
