package ci

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/runner/reports"
)

// expandReports expands globs itself, since not every shell does, and lists can be long.
func expandReports(patterns []string, mayBeMissing bool) (files []string) {
	seen := map[string]bool{}
	for _, pattern := range patterns {
		matches := []string{pattern}
		if _, missing := os.Stat(pattern); missing != nil {
			// A pattern that is malformed or matches nothing is reported as a file that is missing.
			found, _ := doublestar.FilepathGlob(pattern, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
			if len(found) > 0 || mayBeMissing {
				matches = slices.Sorted(slices.Values(found))
			}
		}
		for _, match := range matches {
			if file := filepath.Clean(match); !seen[file] {
				seen[file] = true
				files = append(files, file)
			}
		}
	}
	return files
}

// recordedTest is a test as record prints it.
type recordedTest struct {
	ID       string            `json:"id"`
	File     string            `json:"file,omitempty"`
	Outcome  reports.Outcome   `json:"outcome"`
	Seconds  float64           `json:"seconds"`
	Attempts int               `json:"attempts"`
	Outcomes []reports.Outcome `json:"attempt_outcomes"`
	Cached   bool              `json:"cached,omitempty"`
}

// recorded is what record prints.
type recorded struct {
	Tests         []recordedTest `json:"tests"`
	BuildFailures []string       `json:"build_failures"`

	counts map[reports.Outcome]int
}

// summariseReport lists the tests only for JSON, since text has only their counts.
func summariseReport(report *reports.Report, format cli.Format) recorded {
	all := recorded{
		Tests:         []recordedTest{},
		BuildFailures: append([]string{}, report.BuildFailures...),
		counts:        map[reports.Outcome]int{},
	}
	for _, test := range report.Tests {
		all.counts[test.Outcome()]++
		if format == cli.JSON {
			all.Tests = append(all.Tests, recordedTest{
				ID:       test.ID,
				File:     test.File,
				Outcome:  test.Outcome(),
				Seconds:  test.Seconds,
				Attempts: len(test.Attempts),
				Outcomes: test.Attempts,
				Cached:   test.Cached,
			})
		}
	}
	return all
}

func (o recordOptions) print(env cli.Env, all recorded) error {
	return cli.Print(env, o.format, all, func(out io.Writer, all recorded) {
		if len(all.counts)+len(all.BuildFailures) > 0 || o.dryRun {
			fmt.Fprintf(out, "tests: %d passed, %d failed, %d skipped; failures outside tests: %d\n",
				all.counts[reports.Passed], all.counts[reports.Failed], all.counts[reports.Skipped], len(all.BuildFailures))
		}
	})
}
