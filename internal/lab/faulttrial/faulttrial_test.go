package faulttrial

import (
	"strings"
	"testing"
	"time"

	"github.com/cisave/cisave/internal/lab/faults"
	"github.com/cisave/cisave/internal/repo/gittest"
)

func TestSumCountsOnlyItsOwnKind(t *testing.T) {
	code := faults.Fault{Kind: faults.Source}
	trials := []Trial{
		{Fault: code, Narrowed: true, SuiteFailed: true, SelectionFailed: true, SuiteSeconds: 4, SelectionSeconds: 1},
		{Fault: code, Narrowed: true, SuiteFailed: true, SuiteSeconds: 4, SelectionSeconds: 2},
		{Fault: code, SuiteFailed: true, SelectionFailed: true},
		{Fault: code},
		{Fault: faults.Fault{Kind: faults.Fixture}, Narrowed: true, SuiteFailed: true, SuiteSeconds: 100},
	}
	want := Totals{
		Faults:             4,
		SuiteCaught:        3,
		Missed:             1,
		Narrowed:           2,
		CaughtWhenNarrowed: 1,
		SuiteSeconds:       8,
		SelectionSeconds:   3,
	}
	if got := Sum(trials, faults.Source); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestNoFaultIsSeededUnlessTheSuitePasses(t *testing.T) {
	repo := gittest.New(t)
	repo.Commit("Start", gittest.Files{"a.py": "x = 1\n"})
	for _, c := range []struct {
		command []string
		want    string
	}{
		{[]string{"git", "no-such-command"}, "the suite must pass"},
		{[]string{"no-such-program"}, `cisave: exec: "no-such-program"`},
	} {
		options := Options{Command: c.command, Dir: repo.Dir, Count: 1, Now: time.Now}
		if _, err := Run(t.Context(), options); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v gives %v, want %q", c.command, err, c.want)
		}
	}
}
