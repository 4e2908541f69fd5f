package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/infer"
)

// overview is the result of a replay, seen through the setting that a report opens with.
type overview struct {
	*eval.Result
	metrics *eval.Metrics
	// featured is an index in the settings.
	featured int
	target   float64
}

// Overview returns the page of an evaluation, less its provenance. A study's questions go between
// the first sections and the last, which are long tables. target is as in [eval.Featured].
func Overview(result *eval.Result, metrics *eval.Metrics, target float64, questions ...Section) Page {
	o := overview{Result: result, metrics: metrics, target: target}
	page := Page{Title: fmt.Sprintf("cisave: %s builds of %s", Count(float64(metrics.Coverage.Builds)), o.subject()), Warnings: o.warnings()}
	var last []Section
	if len(o.Settings) > 0 {
		o.featured = slices.Index(o.Settings, eval.Featured(o.Settings, target))
		page.Answer = o.answer()
		page.Sections = []Section{o.savings(), o.spread()}
		last = []Section{o.projects(), o.missed()}
		if section := o.calibration(); len(section.Charts) > 0 {
			page.Sections = append(page.Sections, section, o.gains())
		}
	}
	if metrics.Tests != nil {
		section := o.tests()
		if page.Answer == "" {
			page.Answer = section.Finding
			section.Finding = ""
		}
		page.Sections = append(page.Sections, section)
	}
	if page.Answer == "" && len(questions) > 0 {
		page.Answer = questions[0].Finding
	}
	if r := metrics.Recommendation; r != nil {
		var text strings.Builder
		r.Write(&text)
		lines := strings.Split(strings.TrimSpace(text.String()), "\n")
		for i, line := range lines {
			line = strings.TrimSpace(line)
			lines[i] = strings.ToUpper(line[:1]) + line[1:]
		}
		page.Sections = slices.Insert(page.Sections, 0, Section{ID: "setting", Short: "Setting", Title: "Which setting to use", Finding: lines[0], Notes: lines[1:]})
	}
	page.Conditions = o.conditions()
	page.Sections = slices.Concat(page.Sections, questions, last)
	return page
}

func (o overview) single() bool { return len(o.Projects) == 1 }

func (o overview) subject() string {
	if o.single() {
		return o.Projects[0].Name
	}
	return Count(float64(len(o.Projects))) + " projects"
}

func (o overview) figures() eval.SettingFigures { return o.metrics.Settings[o.featured] }

func describe(s infer.GateSetting) string {
	if s.ByRecall {
		return fmt.Sprintf("At a recall of %v, %s", s.Recall, s.Gate)
	}
	return fmt.Sprintf("At a threshold of %v, %s", s.Threshold, s.Gate)
}

func (o overview) answer() string {
	figures := o.figures()
	failed := 0
	for _, project := range figures.Projects {
		failed += project.Failed
	}
	start := fmt.Sprintf("%s would have saved %s of", describe(o.Settings[o.featured]), figures.SavedDuration.Percent())
	missed := fmt.Sprintf("%s of %s", Count(float64(figures.FoundLate+figures.NeverFound)), Count(float64(failed)))
	switch {
	case failed == 0:
		return start + " build time; no build failed, so nothing shows how safe that is."
	case o.single():
		return fmt.Sprintf("%s build time and seen %s of failing builds, missing %s.", start, figures.ObservedBuildFailures.Percent(), missed)
	}
	return fmt.Sprintf("%s the median project's build time and seen %s of its failing builds, missing %s in all.", start, figures.ObservedBuildFailures.Percent(), missed)
}

func (o overview) warnings() (warnings []string) {
	if count := len(o.metrics.InSample); count > 0 && len(o.Projects) == 1 {
		warnings = append(warnings, "These figures flatter: the model was trained on this project.")
	} else if count > 0 {
		warnings = append(warnings, fmt.Sprintf("These figures flatter: the model was trained on %d of the %d projects that it decided.", count, len(o.Projects)))
	}
	if o.RevealSkipped {
		warnings = append(warnings, "These figures flatter: the results of skipped tests were learnt from, which no pipeline can do.")
	}
	if c := o.metrics.Coverage; len(o.Settings) > 0 && c.MinedBuilds < c.Builds*9/10 {
		warnings = append(warnings, fmt.Sprintf("Only %s builds have facts from git, and the others always run. Mine the repositories first.", Count(float64(c.MinedBuilds))))
	}
	return warnings
}

func (o overview) conditions() []string {
	guards := "The guards were off, as in the papers, so a pipeline with the default guards saves less."
	if o.Guards.Enabled {
		guards = "The default guards were on: only pull requests are reduced, and anything doubtful runs."
	}
	conditions := []string{fmt.Sprintf("A replay of history in which what was skipped taught nothing. Model: %s. %s", o.metrics.Model, guards)}
	if len(o.Settings) > 0 && !o.AwaitFinish {
		conditions[0] += " An outcome counted even before its build had finished, which favours the savings."
	}
	return conditions
}
