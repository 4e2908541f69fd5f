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

// net takes from each project's saving the time to decide every build, and some seconds more for each.
func (e evidence) net(s eval.SettingFigures, overhead float64) []float64 {
	net := each(s.Projects, saved)
	for p, m := range e.measured {
		net[p] -= (m.Times.of(hybrid.Step(s.Gate)).Mean + overhead) / m.Times.of(buildItself).Mean
	}
	return net
}

type netRow struct {
	eval.SettingFigures
	ofDeciding, ofOverhead eval.Estimate
	lost                   difference
}

func (e evidence) netRow(s eval.SettingFigures) netRow {
	return netRow{s, e.median(e.net(s, 0)), e.median(e.net(s, e.OverheadSeconds)), e.difference(e.net(s, e.OverheadSeconds), each(s.Projects, saved))}
}

func (r netRow) cells() []report.Cell {
	return append([]report.Cell{
		report.Text("Setting", r.Setting), report.Number("Failures seen", report.Share, r.ObservedBuildFailures), report.Number("Saved", report.Share, r.SavedDuration),
		report.Interval("Net of deciding", report.Share, r.ofDeciding), report.Interval("Net of overhead too", report.Share, r.ofOverhead),
	}, r.lost.cells("Points changed", report.Points)...)
}

func (e evidence) rq9() report.Section {
	var shown, all []netRow
	var languages []languageRow
	var mostByDeciding, mostInAll eval.Figure
	for _, technique := range []infer.Gate{infer.GateCISave, infer.GateHybridCISave} {
		for _, s := range e.settingsOf(technique) {
			row := e.netRow(s)
			all = append(all, row)
			mostByDeciding = max(mostByDeciding, s.SavedDuration-row.ofDeciding.Value)
			mostInAll = max(mostInAll, -row.lost.Value)
		}
		for _, level := range levels {
			if s := e.curve(technique).at(fixed(level)).SettingFigures; len(shown) == 0 || shown[len(shown)-1].Setting != s.Setting {
				shown = append(shown, e.netRow(s))
				languages = append(languages, e.byLanguage(s)...)
			}
		}
	}
	byLoss := func(r netRow) difference { return r.lost }
	var differing []string
	for _, row := range corrected(languages, func(r languageRow) difference { return r.ahead }) {
		if row.ahead.test.P < 0.05 && row.ahead.Value > 0 {
			differing = append(differing, row.language+" at "+row.setting)
		}
	}
	points := func(share eval.Figure) string { return report.Significant.Of(100 * share) }
	return report.Section{
		Title: "What is saved net of the time to decide, and does the language matter?",
		Finding: fmt.Sprintf("Deciding costs at most %s points of the saving, and %s with an assumed %v s of overhead a build. Languages that save significantly more than the rest: %s.",
			points(mostByDeciding), points(mostInAll), e.OverheadSeconds, cmp.Or(strings.Join(differing, ", "), "none")),
		Notes: []string{
			"The paper finds that deciding costs at most 0.016 points, and that Java and Ruby projects have much the same medians.",
			"The overhead stands for starting cisave, reading git and recording; set it with --overhead. A project's language is that of most of its changed code. Each is at its own safety. They are compared by the Mann-Whitney test, whose effect is Cliff's delta.",
		},
		Tables: []report.Table{
			report.NewTable("rq9_net", "At each level of safety, for whole builds.", corrected(shown, byLoss), netRow.cells),
			report.NewTable("rq9_languages", "The same settings, by language.", languages, languageRow.cells),
			report.NewTable("rq9_curves", "", corrected(all, byLoss), netRow.cells),
		},
	}
}

// languageOf returns that of the most changes to code.
func languageOf(project *datasets.Project) string {
	changes := map[string]int{"unknown": 0}
	for _, commit := range project.Commits {
		for _, file := range commit.Files {
			if language := source.LanguageOf(file.Path); file.Kind == datasets.Source || file.Kind == datasets.Test {
				if language == source.OtherJVM { // Such projects build and test as Java's do.
					language = source.Java
				}
				// One commit may bring in a whole library of scripts.
				changes[language.String()] += 1 + 1000/len(commit.Files)
			}
		}
	}
	return slices.MaxFunc(slices.Sorted(maps.Keys(changes)), func(a, b string) int { return changes[a] - changes[b] })
}

type languageRow struct {
	setting, language string
	projects          int
	saved, seen       eval.Estimate
	ahead             difference
}

func (r languageRow) cells() []report.Cell {
	return append([]report.Cell{
		report.Text("Setting", r.setting), report.Text("Language", r.language), report.Number("Projects", report.Count, r.projects),
		report.Interval("Saved", report.Share, r.saved), report.Interval("Failures seen", report.Share, r.seen),
	}, r.ahead.cells("Points more than the rest", report.Points)...)
}

func (e evidence) byLanguage(s eval.SettingFigures) (rows []languageRow) {
	var languages []string
	for _, m := range e.measured {
		languages = append(languages, m.Language)
	}
	for _, language := range slices.Compact(slices.Sorted(slices.Values(languages))) {
		own := each(s.Projects, saved)
		rest := each(s.Projects, saved)
		safety := each(s.Projects, seen)
		count := 0
		for p := range languages {
			if languages[p] == language {
				rest[p] = math.NaN()
				count++
			} else {
				own[p] = math.NaN()
				safety[p] = math.NaN()
			}
		}
		ahead := difference{estimate(e.bootstrap.Median(own).Minus(e.bootstrap.Median(rest))), new(compare.Unpaired(own, rest))}
		rows = append(rows, languageRow{s.Setting, language, count, e.median(own), e.median(safety), ahead})
	}
	return rows
}
