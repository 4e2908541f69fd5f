package study

import (
	"slices"
	"testing"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/cache"
	"github.com/cisave/cisave/internal/lab/synthetic/synthetictest"
	"github.com/cisave/cisave/internal/testenv"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train"
)

func newStudy(t *testing.T, projects []*datasets.Project, questions ...int) *Study {
	t.Helper()
	options := Options{Questions: questions, Folds: 2, Conditions: replay.Conditions{Seed: 1}}
	return testenv.Must(New(options, projects, cache.Dir(t.TempDir())))(t)
}

// readsAny reports whether a model's risk follows any of the columns, in a few rows of equal values.
func readsAny(model *models.Model, columns []string) bool {
	for _, usual := range []float64{0, 0.3, 1, 50} {
		for i, name := range model.Features() {
			low := slices.Repeat([]float64{usual}, len(model.Features()))
			high := slices.Clone(low)
			low[i] = 0
			high[i] = 1e6
			if slices.Contains(columns, name) && model.Predict(low) != model.Predict(high) {
				return true
			}
		}
	}
	return false
}

func TestAnAblatedModelReadsNoDroppedFeature(t *testing.T) {
	projects, _ := synthetictest.Projects(t, 4, 120)
	f := newStudy(t, projects).newFold(0)
	whole := testenv.Must(f.bundle(train.Whole, noAblation))(t)
	for list, role := range map[string]models.Role{
		"unproven, line,class": models.Gate,
		"Build_Selection":      models.HybridCISave,
		"jin20_size":           models.Jin20,
	} {
		ablation := testenv.Must(ParseAblation(list))(t)
		ablated := testenv.Must(f.bundle(train.Whole, ablation))(t)
		if !readsAny(whole.Member(role).Model, ablation.Columns) {
			t.Errorf("%s does not read %s even when it may", role, ablation.Name)
		}
		if readsAny(ablated.Member(role).Model, ablation.Columns) {
			t.Errorf("%s reads %s although that is dropped", role, ablation.Name)
		}
	}
}

// decisionsAboutFirst returns what each variant of a study decides about the first of its projects.
func decisionsAboutFirst(t *testing.T, projects []*datasets.Project) map[infer.Gate][]replay.Result {
	t.Helper()
	study := newStudy(t, projects, 1, 3, 4)
	return testenv.Must(study.RunFold(study.folds[0]))(t)[0].Builds
}

func TestNoVariantLearnsFromTheProjectThatItDecides(t *testing.T) {
	const firstFlipped = 30
	projects, _ := synthetictest.Projects(t, 4, 80)
	before := decisionsAboutFirst(t, projects)
	projects[0] = synthetictest.Flipped(projects[0], func(build int) bool { return build >= firstFlipped })
	after := decisionsAboutFirst(t, projects)

	changedLater := map[infer.Gate]bool{}
	for name := range before {
		for setting := range before[name] {
			skippedBefore := before[name][setting].Skipped
			skippedAfter := after[name][setting].Skipped
			if !slices.Equal(skippedBefore[:firstFlipped+1], skippedAfter[:firstFlipped+1]) {
				t.Fatalf("%s, setting %d: later outcomes changed earlier decisions", name, setting)
			}
			if !slices.Equal(skippedBefore, skippedAfter) {
				changedLater[name] = true
			}
		}
	}

	// The test would prove nothing of a variant that ignores outcomes altogether.
	for _, name := range []infer.Gate{"logistic", "jin22", "hybridcisave-without-test_selection"} {
		if !changedLater[name] {
			t.Errorf("outcomes never mattered to %s", name)
		}
	}
}

func TestNewRefusesWhatCannotBeStudied(t *testing.T) {
	project := &datasets.Project{Builds: make([]datasets.Build, 2)}
	for name, c := range map[string]struct {
		options  Options
		projects []*datasets.Project
	}{
		"no project":       {},
		"one build":        {projects: []*datasets.Project{{Builds: project.Builds[:1]}}},
		"one fold":         {options: Options{Folds: 1}, projects: []*datasets.Project{project, project}},
		"a tenth question": {options: Options{Questions: []int{10}}, projects: []*datasets.Project{project}},
	} {
		if _, err := New(c.options, c.projects, nil); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}
