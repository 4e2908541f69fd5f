package history_test

import (
	"fmt"
	"testing"

	"github.com/cisave/cisave/internal/history"
)

func TestImportedRunsAreNoBaseAndCloseNoRecordedFailure(t *testing.T) {
	imported := runOnMain(2, history.Passed)
	imported.Imported = true
	runs := []history.Run{runOnMain(1, history.Failed), imported}
	past := history.Fold(runs, history.FileLog{})
	if isBase("commit 2", runs...) || !past.History.IsFailing("main") || past.LastPassed != nil {
		t.Error("an imported pass was trusted")
	}
}

func TestAPassOfUncommittedFilesIsNoPassOfItsCommit(t *testing.T) {
	dirty := runOnMain(1, history.Passed)
	dirty.Uncommitted = "notes.txt"
	past := history.Fold([]history.Run{dirty}, history.FileLog{})
	if past.CommitPassed || past.LastPassed.Commit != "commit 1" {
		t.Errorf("got %+v", past)
	}
	if isBase("commit 1", dirty) || !isBase(history.TreeKey("tree"), dirty) {
		t.Error("the pass must vouch for its tree, and not for its commit")
	}
}

func TestThePastKeepsTheLatest500Subjects(t *testing.T) {
	var runs []history.Run
	for day := range 502 {
		run := runOnMain(day, history.Passed)
		run.ID = fmt.Sprint(day)
		runs = append(runs, run)
	}
	recent := history.Fold(runs, history.FileLog{}).Recent
	if len(recent) != 500 || recent[0].Commit != "commit 2" {
		t.Errorf("it keeps %d, from %s", len(recent), recent[0].Commit)
	}
}

func TestASavingIsCountedFromTheQuickestOfTheLastFivePasses(t *testing.T) {
	var runs []history.Run
	for day, seconds := range []float64{1, 12, 10, 13, 11, 60} {
		run := runOnMain(day, history.Passed)
		run.Seconds = &seconds
		runs = append(runs, run)
	}
	if got := history.Fold(runs, history.FileLog{}).PassSeconds(); got != 10 {
		t.Errorf("got %v seconds, want 10", got)
	}
}
