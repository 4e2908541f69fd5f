package study

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/eval/compare"
	"github.com/cisave/cisave/eval/report"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/hybrid"
	"github.com/cisave/cisave/internal/repo/source"
)

// rq9 takes the time of deciding off the savings, and compares projects in different languages.
func (a *analysis) rq9() report.Section {
	gates := []infer.Gate{infer.GateCISave, infer.GateHybridCISave}
	matched := a.settingsAtLevels(gates)
	allRows := a.netRows(a.settingsOf(gates...))

	var languageRows []languageRow
	for _, setting := range matched {
		languageRows = append(languageRows, a.languageRows(setting)...)
	}
	applyHolm(languageRows, func(row *languageRow) *difference { return &row.aboveRest })

	return report.Section{
		Title:   "What is saved net of the time to decide, and does the language matter?",
		Finding: a.netFinding(allRows) + " " + languageFinding(languageRows),
		Notes: []string{
			"The paper finds that deciding costs at most 0.016 points, " +
				"and that Java and Ruby projects have much the same medians.",
			"The overhead stands for starting cisave, reading git and recording; set it with --overhead. " +
				"A project's language is that of most of its changed code. Each is at its own safety. " +
				"They are compared by the Mann-Whitney test, whose effect is Cliff's delta.",
		},
		Tables: []report.Table{
			report.NewTable("rq9_net", "At each level of safety, for whole builds.", a.netRows(matched), netRow.cells),
			report.NewTable("rq9_languages", "The same settings, by language.", languageRows, languageRow.cells),
			report.NewTable("rq9_curves", fileOnly, allRows, netRow.cells),
		},
	}
}

// settingsAtLevels returns each gate's best setting at each level of safety, without repeating one that stays best.
func (a *analysis) settingsAtLevels(gates []infer.Gate) []eval.SettingMetrics {
	var settings []eval.SettingMetrics
	for _, gate := range gates {
		for _, level := range safetyLevels {
			settings = append(settings, a.curveOf(gate).matchLevel(level).SettingMetrics)
		}
	}
	return slices.CompactFunc(settings, func(x, y eval.SettingMetrics) bool { return x.Setting == y.Setting })
}

// netSavings returns each project's saving, less the time to decide every build and some further seconds for each.
func (a *analysis) netSavings(setting eval.SettingMetrics, overheadSeconds float64) []float64 {
	net := savings(setting)
	for p, measured := range a.measured {
		decisionSeconds := measured.Times.of(hybrid.Step(setting.Gate)).Mean
		buildSeconds := measured.Times.of(buildItself).Mean
		net[p] -= (decisionSeconds + overheadSeconds) / buildSeconds
	}
	return net
}

type netRow struct {
	eval.SettingMetrics
	// netOfDeciding is the median saving less the time to decide. netOfAll is less the overhead too.
	netOfDeciding, netOfAll eval.Estimate
	// change is netOfAll less the gross saving, and so is negative.
	change difference
}

func (a *analysis) netRows(settings []eval.SettingMetrics) []netRow {
	rows := make([]netRow, len(settings))
	for i, setting := range settings {
		netOfAll := a.netSavings(setting, a.options.OverheadSeconds)
		rows[i] = netRow{
			SettingMetrics: setting,
			netOfDeciding:  a.median(a.netSavings(setting, 0)),
			netOfAll:       a.median(netOfAll),
			change:         a.differenceOfMedians(netOfAll, savings(setting)),
		}
	}
	applyHolm(rows, func(row *netRow) *difference { return &row.change })
	return rows
}

func (r netRow) cells() []report.Cell {
	cells := []report.Cell{
		report.Text("Setting", r.Setting),
		report.Number("Failures seen", report.Share, r.ObservedBuildFailures),
		report.Number("Saved", report.Share, r.SavedDuration),
		report.Interval("Net of deciding", report.Share, r.netOfDeciding),
		report.Interval("Net of overhead too", report.Share, r.netOfAll),
	}
	return append(cells, r.change.cells("Points changed", report.Points)...)
}

func (a *analysis) netFinding(rows []netRow) string {
	var mostByDeciding, mostInAll eval.Number
	for _, row := range rows {
		mostByDeciding = max(mostByDeciding, row.SavedDuration-row.netOfDeciding.Value)
		mostInAll = max(mostInAll, -row.change.Value)
	}
	const format = "Deciding costs at most %s points of the saving, and %s with an assumed %v s of overhead a build."
	return fmt.Sprintf(format, inPoints(mostByDeciding), inPoints(mostInAll), a.options.OverheadSeconds)
}

// languageOf returns the language of most of a project's changes to code, or "unknown" if it has none.
// Of languages that tie, it returns the first in alphabetical order.
func languageOf(project *datasets.Project) string {
	// A commit's files share its weight, because one commit may bring in a whole library of scripts.
	const commitWeight = 1000
	weights := map[string]int{"unknown": 0}
	for _, commit := range project.Commits {
		for _, file := range commit.Files {
			if file.Kind != datasets.Source && file.Kind != datasets.Test {
				continue
			}
			language := source.LanguageOf(file.Path)
			if language == source.OtherJVM { // Such projects build and test as Java's do.
				language = source.Java
			}
			weights[language.String()] += 1 + commitWeight/len(commit.Files)
		}
	}
	languages := slices.Sorted(maps.Keys(weights))
	return slices.MaxFunc(languages, func(x, y string) int { return cmp.Compare(weights[x], weights[y]) })
}

// languageRow is what one setting did to the projects in one language.
type languageRow struct {
	setting, language string
	projects          int
	saved, seen       eval.Estimate
	// aboveRest is the amount by which they save more than the other projects.
	aboveRest difference
}

// languageRows returns a row for each language, in alphabetical order.
func (a *analysis) languageRows(setting eval.SettingMetrics) []languageRow {
	projectCounts := map[string]int{}
	for _, measured := range a.measured {
		projectCounts[measured.Language]++
	}

	var rows []languageRow
	for _, language := range slices.Sorted(maps.Keys(projectCounts)) {
		saved, savedByRest := a.splitByLanguage(savings(setting), language)
		seen, _ := a.splitByLanguage(failuresSeen(setting), language)
		lead := a.bootstrap.Median(saved).Minus(a.bootstrap.Median(savedByRest))
		rows = append(rows, languageRow{
			setting:   setting.Setting,
			language:  language,
			projects:  projectCounts[language],
			saved:     a.median(saved),
			seen:      a.median(seen),
			aboveRest: difference{Estimate: estimateOf(lead), test: compare.Unpaired(saved, savedByRest)},
		})
	}
	return rows
}

// splitByLanguage takes a value for each project. Both results keep a place for every project, as the bootstrap
// needs, and have NaN for those on the other side.
func (a *analysis) splitByLanguage(values []float64, language string) (inLanguage, rest []float64) {
	inLanguage = slices.Clone(values)
	rest = slices.Clone(values)
	for p, measured := range a.measured {
		if measured.Language == language {
			rest[p] = math.NaN()
		} else {
			inLanguage[p] = math.NaN()
		}
	}
	return inLanguage, rest
}

func (r languageRow) cells() []report.Cell {
	cells := []report.Cell{
		report.Text("Setting", r.setting),
		report.Text("Language", r.language),
		report.Number("Projects", report.Count, r.projects),
		report.Interval("Saved", report.Share, r.saved),
		report.Interval("Failures seen", report.Share, r.seen),
	}
	return append(cells, r.aboveRest.cells("Points more than the rest", report.Points)...)
}

func languageFinding(rows []languageRow) string {
	const significanceLevel = 0.05
	var ahead []string
	for _, row := range rows {
		if row.aboveRest.test.P < significanceLevel && row.aboveRest.Value > 0 {
			ahead = append(ahead, row.language+" at "+row.setting)
		}
	}
	if len(ahead) == 0 {
		ahead = []string{"none"}
	}
	return "Languages that save significantly more than the rest: " + strings.Join(ahead, ", ") + "."
}
