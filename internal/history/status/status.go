// Package status sums up what cisave has done for each suite: the time saved, the guards that fired, the share of
// failures that it would have missed, and the flaky tests. Start with [NewReport].
package status

import (
	"context"

	"github.com/cisave/cisave/internal/history"
)

// Source gives all of a store's runs. An open SQLite database is one.
type Source interface {
	// Runs returns every run, oldest first.
	Runs(ctx context.Context) ([]history.Run, error)
	// FileLog returns the files of a suite's runs.
	FileLog(ctx context.Context, suite history.Suite) (history.FileLog, error)
	// Details returns the details of each of the runs, in the same order.
	Details(ctx context.Context, ids ...string) ([]history.Details, error)
}

// Report is the status of a whole store.
type Report struct {
	// Suites has the suite that ran last first.
	Suites []Summary `json:"suites"`
}

// EmptyReport returns the report of a store without runs.
func EmptyReport() Report { return Report{Suites: []Summary{}} }

// NewReport sums up every suite of a store.
func NewReport(ctx context.Context, source Source) (Report, error) {
	all, err := source.Runs(ctx)
	if err != nil {
		return Report{}, err
	}
	report := EmptyReport()
	names := history.NamesOf(history.SuitesOf(all))
	for place, runs := range history.BySuite(all) {
		log, err := source.FileLog(ctx, runs[0].Suite)
		if err != nil {
			return Report{}, err
		}
		summary := Summarise(runs, log)
		summary.Name = names[place]
		summary.Flaky, err = findFlakyTests(ctx, source, runs, log)
		if err != nil {
			return Report{}, err
		}
		report.Suites = append(report.Suites, summary)
	}
	return report, nil
}
