package ci

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/reports"
)

// readReports expands globs itself, since not every shell does, and lists can be long.
func readReports(report *reports.Report, patterns []string, mayBeMissing bool) (files []string, err error) {
	for _, pattern := range patterns {
		matches := []string{pattern}
		if _, missing := os.Stat(pattern); missing != nil {
			if found, _ := doublestar.FilepathGlob(pattern, doublestar.WithFilesOnly(), doublestar.WithNoFollow()); len(found) > 0 {
				matches = slices.Sorted(slices.Values(found))
			} else if mayBeMissing {
				continue
			}
		}
		for _, file := range matches {
			if file = filepath.Clean(file); !slices.Contains(files, file) {
				files, err = append(files, file), errors.Join(err, report.ReadFile(file))
			}
		}
	}
	return files, err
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

type recorded struct {
	Tests         []recordedTest `json:"tests"`
	BuildFailures []string       `json:"build_failures"`
}

func (o recordOptions) print(env cli.Env, report *reports.Report) error {
	all := recorded{Tests: []recordedTest{}, BuildFailures: append([]string{}, report.BuildFailures...)}
	counts := map[reports.Outcome]int{}
	for _, test := range report.Tests {
		all.Tests = append(all.Tests, recordedTest{test.ID, test.File, test.Outcome(), test.Seconds, len(test.Attempts), test.Attempts, test.Cached})
		counts[test.Outcome()]++
	}
	return cli.Print(env, o.format, all, func(out io.Writer, all recorded) {
		if len(all.Tests)+len(all.BuildFailures) > 0 || o.dryRun {
			fmt.Fprintf(out, "tests: %d passed, %d failed, %d skipped; failures outside tests: %d\n", counts[reports.Passed], counts[reports.Failed], counts[reports.Skipped], len(all.BuildFailures))
		}
	})
}
