package faulttrial

import (
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/lab/faults"
)

// Trial is what the whole suite and the selection made of one fault. A run that hung counts as failed.
type Trial struct {
	faults.Fault
	// Narrowed means that the selection left some tests out.
	Narrowed        bool `json:"narrowed"`
	SuiteFailed     bool `json:"suite_failed"`
	SelectionFailed bool `json:"selection_failed"`
	// The times are zero if a run hung. The selection's includes deciding and recording.
	SuiteSeconds     float64 `json:"suite_seconds"`
	SelectionSeconds float64 `json:"selection_seconds"`
}

func newTrial(fault faults.Fault, selected, whole timedRun) Trial {
	trial := Trial{
		Fault:           fault,
		Narrowed:        selected.Recorded.Action != infer.Run,
		SuiteFailed:     whole.Recorded.Status != history.Passed,
		SelectionFailed: selected.Recorded.Status != history.Passed,
	}
	if whole.Recorded.Status != history.Cancelled && selected.Recorded.Status != history.Cancelled {
		trial.SuiteSeconds = *whole.Recorded.Seconds
		trial.SelectionSeconds = selected.elapsed.Seconds()
	}
	return trial
}

// Missed reports whether the selection passed where the whole suite failed.
func (t Trial) Missed() bool { return t.SuiteFailed && !t.SelectionFailed }

// Totals sums up the trials of one kind of fault.
type Totals struct {
	Faults, SuiteCaught, Missed int
	// CaughtWhenNarrowed counts those of the narrowed trials in which the selection failed.
	Narrowed, CaughtWhenNarrowed   int
	SuiteSeconds, SelectionSeconds float64
}

// Sum returns the totals of the trials that are of a kind.
func Sum(trials []Trial, kind faults.Kind) Totals {
	var totals Totals
	for _, trial := range trials {
		if trial.Kind == kind {
			totals.add(trial)
		}
	}
	return totals
}

func (t *Totals) add(trial Trial) {
	t.Faults++
	t.SuiteSeconds += trial.SuiteSeconds
	t.SelectionSeconds += trial.SelectionSeconds
	if trial.SuiteFailed {
		t.SuiteCaught++
	}
	if trial.Missed() {
		t.Missed++
	}
	if trial.Narrowed {
		t.Narrowed++
	}
	if trial.Narrowed && trial.SelectionFailed {
		t.CaughtWhenNarrowed++
	}
}
