// Package historytest makes sample records for the tests of package history and of those below it.
package historytest

import (
	"fmt"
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
