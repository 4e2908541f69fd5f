package reports

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/testenv"
)

// counts sums up a report.
type counts struct{ tests, attempts, failed, buildFailures int }

// These are columns of expected.tsv.
const (
	nameColumn     = 0
	attemptsColumn = 1
	testsColumn    = 6
	failedColumn   = 7
)

// correct changes the counts of the reports in which counting elements does not give the truth.
func (c *counts) correct(report string) {
	switch report {
	case "generated/ctest-junit.xml":
		c.failed++ // One test was never built.
	case "launchable/playwright.xml":
		// Each test ran in three browsers.
		c.tests = 93
		c.failed = 3
	case "dorny/pulsar-test-report.xml", "dorny/testng-pulsar-single.xml",
		"enricomi/mocha-latex-utensils.xml", "jenkins/negative-duration.xml":
		c.tests = c.attempts // Names repeat without being retries.
	case "jenkins/surefire-flaky-failure.xml":
		c.attempts += 2
	case "jenkins/surefire-rerun-failure.xml":
		c.attempts += 3
	case "mikepenz/marathon-flaky.xml":
		c.attempts++
	case "gotestsum/go-test-build-failed.jsonl", "gotestsum/go-test.jsonl", "gotestsum/gotestsum-junit.xml":
		c.buildFailures = 1
	}
}

func countsOf(report *Report) counts {
	sum := counts{tests: len(report.Tests), buildFailures: len(report.BuildFailures)}
	for _, test := range report.Tests {
		sum.attempts += len(test.Attempts)
		if test.Outcome() == Failed {
			sum.failed++
		}
	}
	return sum
}

func TestRealReports(t *testing.T) {
	table := testenv.Must(os.ReadFile(testenv.Shared(t, "reports", "expected.tsv")))(t)
	rows := strings.Split(strings.TrimSpace(string(table)), "\n")[1:]
	if len(rows) < 40 {
		t.Fatalf("only %d reports are listed", len(rows))
	}

	for _, row := range rows {
		cells := strings.Split(row, "\t")
		name := cells[nameColumn]
		number := func(column int) int { return testenv.Must(strconv.Atoi(cells[column]))(t) }
		want := counts{tests: number(testsColumn), attempts: number(attemptsColumn), failed: number(failedColumn)}
		want.correct(name)

		report := &Report{}
		testenv.Check(t, report.ReadFile(testenv.Shared(t, "reports", name)))
		if got := countsOf(report); got != want {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}
