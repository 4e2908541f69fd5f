package training_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/lab/synthetic/synthetictest"
	"github.com/cisave/cisave/internal/lab/training"
	"github.com/cisave/cisave/internal/testenv"
)

func TestOnlyFoldsOfSeveralProjectsGiveHeldOutFigures(t *testing.T) {
	projects, _ := synthetictest.Projects(t, 2, 30)
	for _, c := range []struct {
		projects, folds int
		holdsOut        bool
	}{{2, 2, true}, {2, 0, false}, {1, 2, false}} {
		var notes strings.Builder
		notef := func(format string, args ...any) { fmt.Fprintf(&notes, format+"\n", args...) }
		options := training.Options{Folds: c.folds, Seed: 1, Notef: notef}
		bundle := testenv.Must(training.Bundle(t.Context(), projects[:c.projects], options))(t)
		hasFigures := len(bundle.HeldOut) > 0
		warns := strings.Contains(notes.String(), "nothing was held out")
		if hasFigures != c.holdsOut || warns == c.holdsOut {
			t.Errorf("%+v: got %d figures, and the notes:\n%s", c, len(bundle.HeldOut), &notes)
		}
	}
}

func TestAMissingRepositoryIsNamed(t *testing.T) {
	options := training.Options{CISkipList: testenv.WriteFile(t, "list.tsv", "shop\tnowhere\n")}
	if _, err := training.Bundle(t.Context(), nil, options); err == nil || !strings.Contains(err.Error(), `"shop"`) {
		t.Errorf("got %v", err)
	}
}

func TestTheModelOfTestsNeedsAFailure(t *testing.T) {
	passed := &datasets.Project{Builds: []datasets.Build{{Tests: []datasets.TestResult{{Test: "a"}}}}}
	_, err := training.TestRisk([]*datasets.Project{passed}, training.Options{Seed: 1})
	if !errors.Is(err, training.ErrNoFailingTest) {
		t.Errorf("got %v", err)
	}
}
