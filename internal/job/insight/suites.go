package insight

// This file chooses the suite for a command that is given no test command.

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/job/workspace"
)

const howToTrace = "record one with `cisave try -- COMMAND`"

// chooseSuite returns the suite that the job names, or else the latest whose tests were traced, or else the latest
// that was watched. It also returns the labels of the others that have traces.
func chooseSuite(ctx context.Context, w *workspace.Workspace) (chosen history.Suite, others []string, err error) {
	runs, err := storedRuns(ctx, w)
	if err != nil && !errors.Is(err, history.ErrNoStore) {
		return history.Suite{}, nil, err
	}
	var latest []history.Run
	for _, runs := range history.BySuite(slices.DeleteFunc(runs, lacksTrace)) {
		latest = append(latest, runs[len(runs)-1])
	}
	if len(latest) == 0 {
		return history.Suite{}, nil, errors.New("no run has left a trace; " + howToTrace)
	}

	if w.SuiteName != "" {
		chosen, err = namedSuite(w, latest)
		return chosen, nil, err
	}
	place := max(0, slices.IndexFunc(latest, func(run history.Run) bool { return hasTracedTests(ctx, w.Store, run) }))
	chosen = latest[place].Suite
	return chosen, slices.Delete(labelsOf(latest), place, place+1), nil
}

func lacksTrace(run history.Run) bool { return !run.HasUsableTrace() }

func hasTracedTests(ctx context.Context, store history.Store, run history.Run) bool {
	t, err := job.StoredTrace(ctx, store, history.TracedBuild{TraceIDs: []string{run.TraceID}})
	return err == nil && t.Runner != ""
}

// namedSuite also takes a label, or the six digits of an ID that tell two of the same label apart.
func namedSuite(w *workspace.Workspace, runs []history.Run) (history.Suite, error) {
	labels := labelsOf(runs)
	for i, run := range runs {
		suite := run.Suite
		isItsLabel := slices.Contains([]string{suite.Label, labels[i], fmt.Sprintf("%.6s", suite.ID)}, w.SuiteName)
		if suite.ID == w.Suite().ID || isItsLabel {
			return suite, nil
		}
	}
	return history.Suite{}, fmt.Errorf("the suite %q has no trace; these have: %q", w.SuiteName, labels)
}

func labelsOf(runs []history.Run) []string {
	suites := make([]history.Suite, len(runs))
	for i, run := range runs {
		suites[i] = run.Suite
	}
	return history.NamesOf(suites)
}
