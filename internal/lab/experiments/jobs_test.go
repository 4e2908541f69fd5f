package experiments

import (
	"bytes"
	"encoding/gob"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/internal/testenv"
	"github.com/cisave/cisave/models"
)

// addProject adds to a dataset a project whose builds have the given outcomes.
func addProject(t *testing.T, dir, name string, failed ...bool) {
	t.Helper()
	project := &datasets.Project{Name: name}
	for i := range failed {
		project.Builds = append(project.Builds, datasets.Build{ID: int64(i + 1), Seconds: 60, Failed: failed[i]})
	}
	testenv.Must(store.Dataset(dir).AddBuilds([]*datasets.Project{project}))(t)
}

// received returns a job as a worker gets it.
func received[Spec spec[Result], Result any](t *testing.T, jobSpec Spec) *job[Spec, Result] {
	t.Helper()
	var encoded bytes.Buffer
	testenv.Check(t, gob.NewEncoder(&encoded).Encode(&job[Spec, Result]{Spec: jobSpec}))
	decoded := &job[Spec, Result]{}
	testenv.Check(t, gob.NewDecoder(&encoded).Decode(decoded))
	return decoded
}

// twoProjectSpecs returns jobs that replay repeat_last on a new dataset, in which each project has a fold of its own.
func twoProjectSpecs(t *testing.T, dir string) (foldsSpec, projectsSpec) {
	t.Helper()
	addProject(t, dir, "blog", false, false, true)
	addProject(t, dir, "shop", true, false, false)
	projects := testenv.Must(store.Dataset(dir).Load())(t)
	data := testenv.Must(Workspace{DataDir: dir, Projects: projects}.datasetRef())(t)

	experiment := eval.Experiment{Folds: eval.Folds{0, 1}, Settings: eval.Thresholds("repeat_last", []float64{1})}
	ofProjects := projectsSpec{
		Data:         data,
		Experiment:   experiment,
		Bundle:       testenv.Must(models.Open(models.DefaultBundle))(t),
		Fingerprints: []string{fingerprintOf(projects[0]), fingerprintOf(projects[1])},
	}
	return foldsSpec{Data: data, Experiment: experiment}, ofProjects
}

func TestWorkerReadsTheProjectsItself(t *testing.T) {
	ofFolds, ofProjects := twoProjectSpecs(t, t.TempDir())
	byFold := testenv.Must(received(t, ofFolds).Task(t.Context(), 1))(t)
	byProject := testenv.Must(received(t, ofProjects).Task(t.Context(), 1))(t)

	// In "shop", the first pass is that of the second build.
	want := []bool{false, false, true}
	for _, result := range []eval.ProjectResult{byFold[0], byProject} {
		if diff := cmp.Diff(want, result.Builds[0].Skipped); diff != "" {
			t.Error(diff)
		}
	}
}

func TestWorkerRefusesADatasetThatHasChanged(t *testing.T) {
	for _, changedProject := range []string{"shop", "wiki"} {
		dir := t.TempDir()
		ofFolds, ofProjects := twoProjectSpecs(t, dir)
		addProject(t, dir, changedProject, true, true, true, true)

		_, foldErr := received(t, ofFolds).Task(t.Context(), 1)
		_, projectErr := received(t, ofProjects).Task(t.Context(), 1)
		for _, err := range []error{foldErr, projectErr} {
			if err == nil || !strings.Contains(err.Error(), "has changed since the command read it") {
				t.Errorf("after builds were added to %s, the error is %v", changedProject, err)
			}
		}
	}
}
