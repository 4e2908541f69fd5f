package study

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/eval/compare"
	"github.com/cisave/cisave/eval/report"
	"github.com/cisave/cisave/infer"
)

// safetyLevels are the shares of failing builds seen at which the paper compares techniques.
var safetyLevels = []float64{1, 0.96, 0.81}

// curve is a variant's savings against its safety.
type curve struct {
	name     infer.Gate
	settings []eval.SettingMetrics
	// saved and seen hold each setting's medians over projects, in every draw of the bootstrap.
	saved, seen []compare.Resampled
}

func (a *analysis) curveOf(name infer.Gate) *curve {
	if known, ok := a.curves[name]; ok {
		return known
	}
	c := &curve{name: name, settings: a.settingsOf(name)}
	for _, setting := range c.settings {
		c.saved = append(c.saved, a.bootstrap.Median(savings(setting)))
		c.seen = append(c.seen, a.bootstrap.Median(failuresSeen(setting)))
	}
	a.curves[name] = c
	return c
}

// match is the setting of a variant that saves most at a level of safety.
type match struct {
	// SettingMetrics is of the setting that is best for the projects as they are.
	eval.SettingMetrics
	// saved is, in each draw, the saving of the setting that is best in that draw. So its interval allows for the luck
	// of picking a setting with hindsight.
	saved compare.Resampled
}

func (m match) savingsSummary() summary {
	return summary{statistic: m.saved, byProject: savings(m.SettingMetrics)}
}

func (c *curve) matchLevel(level float64) match { return c.match(inEveryDraw(level)) }

// match takes the level of safety in each draw. Where no setting is safe enough, it falls back on running every build.
func (c *curve) match(levels compare.Resampled) match {
	saved := make(compare.Resampled, len(levels))
	for draw, level := range levels {
		if best, ok := c.bestSetting(draw, level); ok {
			saved[draw] = c.saved[best][draw]
		} else if math.IsNaN(c.seen[0][draw]) { // Safety is unknown in this draw.
			saved[draw] = math.NaN()
		}
	}
	if best, ok := c.bestSetting(originalDraw, levels[originalDraw]); ok {
		return match{SettingMetrics: c.settings[best], saved: saved}
	}
	return match{SettingMetrics: c.runningEverything(), saved: saved}
}

// bestSetting returns the index of the first setting that saves most in a draw, of those that are safe enough.
func (c *curve) bestSetting(draw int, level float64) (best int, found bool) {
	for s := range c.settings {
		if c.seen[s][draw] >= level && (!found || c.saved[s][draw] > c.saved[best][draw]) {
			best = s
			found = true
		}
	}
	return best, found
}

// runningEverything returns the metrics of a setting that skips nothing. Its projects have the first setting's safety.
func (c *curve) runningEverything() eval.SettingMetrics {
	projects := slices.Clone(c.settings[0].Projects)
	for p := range projects {
		if projects[p].SavedDuration.Defined() {
			projects[p].SavedDuration = 0
		}
	}
	return eval.SettingMetrics{
		Setting:               string(c.name) + "@off",
		Gate:                  c.name,
		ObservedBuildFailures: 1,
		ObservedTestFailures:  1,
		P10Observed:           1,
		Projects:              projects,
	}
}

// comparison is of two variants' savings at one level of safety.
type comparison struct {
	level        float64
	first, other match
	// moreSaved is what the first saves beyond the other.
	moreSaved difference
}

// compareVariants compares at each of safetyLevels or, if the other has only one setting, at that setting's safety.
func (a *analysis) compareVariants(firstName, otherName infer.Gate) []comparison {
	first := a.curveOf(firstName)
	other := a.curveOf(otherName)
	if len(other.settings) == 1 {
		return []comparison{compareCurves(first, other, other.seen[0])}
	}
	var comparisons []comparison
	for _, level := range safetyLevels {
		comparisons = append(comparisons, compareCurves(first, other, inEveryDraw(level)))
	}
	return comparisons
}

// compareCurves takes the level of safety in each draw.
func compareCurves(first, other *curve, levels compare.Resampled) comparison {
	c := comparison{level: levels[originalDraw], first: first.match(levels), other: other.match(levels)}
	c.moreSaved = c.first.savingsSummary().minus(c.other.savingsSummary())
	return c
}

// record is how some comparisons came out for their first variant.
type record struct {
	comparisons, wins int
	// lostTo names the other variant of each comparison in which the first saves less.
	lostTo []string
}

func recordOf(comparisons []comparison) record {
	r := record{comparisons: len(comparisons)}
	for _, c := range comparisons {
		switch c.moreSaved.sign() {
		case +1:
			r.wins++
		case -1:
			r.lostTo = append(r.lostTo, string(c.other.Gate))
		}
	}
	return r
}

// counts puts the record in words, which follow the name of the first variant.
func (r record) counts() string {
	losses := "none"
	if len(r.lostTo) > 0 {
		losses = fmt.Sprint(len(r.lostTo))
	}
	return fmt.Sprintf("saves more in %d of %d comparisons, and less in %s", r.wins, r.comparisons, losses)
}

// String is like counts, but also names the variants that save more.
func (r record) String() string {
	if len(r.lostTo) == 0 {
		return r.counts()
	}
	winners := slices.Compact(slices.Clone(r.lostTo))
	return fmt.Sprintf("%s (against %s)", r.counts(), strings.Join(winners, ", "))
}

func comparisonTable(name, caption string, comparisons []comparison) report.Table {
	rows := slices.Clone(comparisons)
	applyHolm(rows, func(c *comparison) *difference { return &c.moreSaved })
	return report.NewTable(name, caption, rows, comparison.cells)
}

func (c comparison) cells() []report.Cell {
	cells := []report.Cell{
		report.Text("Against", c.other.Setting),
		report.Number("Failures seen at least", report.Share, c.level),
	}
	cells = append(cells, c.moreSaved.cells("Points more saved", report.Points)...)
	return append(cells,
		report.Number("Other saves", report.Share, c.other.SavedDuration),
		report.Number("Other sees", report.Share, c.other.ObservedBuildFailures),
		report.Text("Setting", c.first.Setting),
		report.Number("Saves", report.Share, c.first.SavedDuration),
		report.Number("Sees", report.Share, c.first.ObservedBuildFailures),
	)
}

// fileOnly is the caption of a table that is saved, but not shown in the page.
const fileOnly = ""

// curveTable lists the medians of some settings.
func curveTable(name string, settings []eval.SettingMetrics) report.Table {
	return report.NewTable(name, fileOnly, settings, curvePointCells)
}

func curvePointCells(setting eval.SettingMetrics) []report.Cell {
	return []report.Cell{
		report.Text("Technique", string(setting.Gate)),
		report.Text("Setting", setting.Setting),
		report.Number("Saved", report.Share, setting.SavedDuration),
		report.Number("Failures seen", report.Share, setting.ObservedBuildFailures),
		report.Number("Test failures seen", report.Share, setting.ObservedTestFailures),
		report.Number("Tenth percentile sees", report.Share, setting.P10Observed),
		report.Number("Mean saved", report.Share, setting.MeanSaved),
		report.Number("Mean seen", report.Share, setting.MeanObserved),
	}
}

// comparedProjectsTable lists each project under each setting that was compared, so that the tests can be repeated.
func comparedProjectsTable(name string, comparisons []comparison) report.Table {
	var rows []comparedProject
	listed := map[string]bool{}
	for _, c := range comparisons {
		for _, matched := range []match{c.first, c.other} {
			if listed[matched.Setting] {
				continue
			}
			listed[matched.Setting] = true
			for _, project := range matched.Projects {
				rows = append(rows, comparedProject{setting: matched.Setting, ProjectMetrics: project})
			}
		}
	}
	return report.NewTable(name, fileOnly, rows, comparedProject.cells)
}

type comparedProject struct {
	setting string
	eval.ProjectMetrics
}

func (p comparedProject) cells() []report.Cell {
	return []report.Cell{
		report.Text("Setting", p.setting),
		report.Text("Project", p.Project),
		report.Number("Saved", report.Share, p.SavedDuration),
		report.Number("Failures seen", report.Share, p.ObservedBuildFailures),
		report.Number("Test failures seen", report.Share, p.ObservedTestFailures),
	}
}
