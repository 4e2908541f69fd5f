// Package historytest makes sample records for the tests of package history and of those below it.
package historytest

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/runner/reports"
)

// Suite is the suite of every sample run.
var Suite = history.Suite{ID: "s", Label: "unit"}

// Day returns when the sample run of a day starts. Day 0 is 1 January 2025.
func Day(day int) time.Time { return time.Date(2025, 1, 1+day, 0, 0, 0, 0, time.UTC) }

// FullRun returns a run of the whole suite on the commit "commit DAY" and the tree "tree". It has no details.
func FullRun(day int, line string, status history.Status) history.Record {
	subject := history.Subject{Suite: Suite, Line: line, Commit: fmt.Sprint("commit ", day), Tree: "tree"}
	return history.Record{Run: history.Run{Subject: subject, StartedAt: Day(day), Status: status, Action: infer.Run}}
}

// Test returns a test that is named after its file.
func Test(file string, seconds float64, attempts ...reports.Outcome) reports.Test {
	return reports.Test{ID: file, File: file, Seconds: seconds, Attempts: attempts}
}

// Traced returns a full pass with the trace "trace DAY", on a tree of its own.
// A line such as "pull request 7" is that pull request's.
func Traced(day int, line string) history.Record {
	record := FullRun(day, line, history.Passed)
	record.Tree = fmt.Sprint("tree ", day)
	record.Trace = fmt.Append(nil, "trace ", day)
	_, _ = fmt.Sscanf(line, "pull request %d", &record.PullRequest) // Any other line leaves it zero.
	return record
}

// heldTraces returns the positions of the records whose traces can be read. Any fault but absence fails the test.
func heldTraces(t *testing.T, read history.TraceReader, records ...history.Record) []int {
	t.Helper()
	var held []int
	for i, record := range records {
		trace, err := read(t.Context(), history.TraceID(record.Trace))
		if errors.Is(err, history.ErrNoTrace) {
			continue
		}
		if err != nil || !bytes.Equal(trace, record.Trace) {
			t.Fatalf("the trace of record %d comes back as %.20q: %v", i, trace, err)
		}
		held = append(held, i)
	}
	return held
}

// ExpectTraces checks the positions of the records whose traces can be read.
func ExpectTraces(t *testing.T, read history.TraceReader, records []history.Record, want ...int) {
	t.Helper()
	held := heldTraces(t, read, records...)
	if !slices.Equal(held, want) {
		t.Errorf("the traces of the records %v are held, want %v", held, want)
	}
}
