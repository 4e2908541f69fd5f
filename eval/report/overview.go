package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/infer"
)

// Overview returns the page for the result of an experiment and its metrics. The caller sets its provenance.
//
// The page is mostly about one setting, which [eval.Featured] picks by the target. It has charts of calibration only
// if the experiment was run after [eval.Experiment.WatchFeatured]. Any extra sections, such as a study's answers, go
// before the long tables at the end.
func Overview(result *eval.Result, metrics *eval.Metrics, target float64, extra ...Section) Page {
	o := overview{Result: result, metrics: metrics, target: target}
	if o.hasGates() {
		o.featuredIndex = slices.Index(o.Settings, eval.Featured(o.Settings, target))
	}
	page := Page{Title: o.title(), Warnings: o.warnings(), Conditions: []string{o.conditions()}}
	if metrics.Recommendation != nil {
		page.Sections = append(page.Sections, recommendationSection(metrics.Recommendation))
	}

	var longTables []Section
	if o.hasGates() {
		page.Answer = o.answer()
		page.Sections = append(page.Sections, o.savingsSection(), o.spreadSection())
		page.Sections = slices.Concat(page.Sections, o.pipelineSections(), o.riskSections())
		longTables = []Section{o.projectsSection(), o.missedSection()}
	}
	if metrics.Tests != nil {
		section := o.testsSection()
		if page.Answer == "" {
			page.Answer = section.Finding
			section.Finding = ""
		}
		page.Sections = append(page.Sections, section)
	}
	if page.Answer == "" && len(extra) > 0 {
		page.Answer = extra[0].Finding
	}
	page.Sections = slices.Concat(page.Sections, extra, longTables)
	return page
}

// overview is what the sections of an [Overview] are made from.
type overview struct {
	*eval.Result
	metrics *eval.Metrics
	target  float64
	// featuredIndex is the place in the settings of the one that the page is mostly about.
	featuredIndex int
}

func (o overview) hasGates() bool      { return len(o.Settings) > 0 }
func (o overview) hasOneProject() bool { return len(o.Projects) == 1 }

// featured returns the metrics of the setting that the page is mostly about.
func (o overview) featured() eval.SettingMetrics { return o.metrics.Settings[o.featuredIndex] }

func (o overview) title() string {
	subject := countOf(len(o.Projects)) + " projects"
	if o.hasOneProject() {
		subject = o.Projects[0].Name
	}
	builds := o.metrics.Coverage.Builds
	if o.hasGates() {
		builds, _ = o.featured().Counted()
	}
	return fmt.Sprintf("cisave: %s builds of %s", countOf(builds), subject)
}

// answer says in one sentence what the featured setting would have saved and missed.
func (o overview) answer() string {
	featured := o.featured()
	failed := 0
	for _, project := range featured.Projects {
		failed += project.Failed
	}
	if builds, _ := featured.Counted(); builds == 0 {
		return "No build could be judged. Mine the repositories first."
	}
	saving := describeSetting(o.Settings[o.featuredIndex]) + " would have saved " + featured.SavedDuration.Percent()
	if failed == 0 {
		return saving + " of build time; no build failed, so nothing shows how safe that is."
	}

	format := "%s of the median project's build time and seen %s of its failing builds, missing %s of %s in all."
	if o.hasOneProject() {
		format = "%s of build time and seen %s of failing builds, missing %s of %s."
	}
	seen := featured.ObservedBuildFailures.Percent()
	return fmt.Sprintf(format, saving, seen, countOf(featured.Missed()), countOf(failed))
}

// describeSetting returns the subject of a sentence.
func describeSetting(setting infer.GateSetting) string {
	if setting.ByRecall {
		return fmt.Sprintf("At a recall of %v, %s", setting.Recall, setting.Gate)
	}
	return fmt.Sprintf("At a threshold of %v, %s", setting.Threshold, setting.Gate)
}

func (o overview) warnings() []string {
	const flatter = "These figures flatter: "
	var warnings []string
	if leak := o.metrics.LeakWarning(); leak != "" {
		warnings = append(warnings, capitalise(leak)+".")
	}
	if o.hasGates() && o.featured().OutlierWarning() != "" {
		warnings = append(warnings, capitalise(o.featured().OutlierWarning())+".")
	}
	if o.RevealSkipped {
		warnings = append(warnings, flatter+"the results of skipped tests were learnt from, which no pipeline can do.")
	}

	coverage := o.metrics.Coverage
	if o.hasGates() && coverage.MinedBuilds < coverage.Builds*9/10 {
		const format = "Only %s builds have facts from git. The others cannot be judged, and are in no figure."
		warnings = append(warnings, fmt.Sprintf(format, countOf(coverage.MinedBuilds)))
	}
	return warnings
}

func (o overview) conditions() string {
	text := "A replay of history in which what was skipped taught nothing. Model: " + o.metrics.Model + "."
	switch {
	case o.Guards.Enabled && len(o.Reduce) > 0:
		text += " The default guards were on, and these branches were reduced: " + strings.Join(o.Reduce, ", ") + "."
	case o.Guards.Enabled:
		text += " The default guards were on: only pull requests are reduced, and anything doubtful runs."
	default:
		text += " The guards were off, as in the papers, so a pipeline with the default guards saves less."
	}
	if o.hasGates() && !o.AwaitFinish {
		text += " An outcome counted even before its build had finished, which favours the savings."
	}
	return text
}

func recommendationSection(recommendation *eval.Recommendation) Section {
	summary, details := recommendation.Text()
	var notes []string
	for _, detail := range details {
		notes = append(notes, capitalise(detail))
	}
	return Section{
		ID:         "setting",
		ShortTitle: "Setting",
		Title:      "Which setting to use",
		Finding:    capitalise(summary),
		Notes:      notes,
	}
}

// capitalise takes text that begins with an ASCII letter.
func capitalise(text string) string { return strings.ToUpper(text[:1]) + text[1:] }
