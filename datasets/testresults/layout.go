package testresults

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/table"
)

// Field is something that a column can hold. It is also the column's usual name.
type Field string

// These are the fields. Every table has Build, Test and Outcome.
const (
	Build         Field = "build"
	Test          Field = "test"
	Outcome       Field = "outcome"
	Seconds       Field = "seconds"
	StartedAt     Field = "started_at"
	Commit        Field = "commit"
	Branch        Field = "branch"
	PullRequest   Field = "pull_request"
	FalsePositive Field = "false_positive"
)

var allFields = []Field{Build, Test, Outcome, Seconds, StartedAt, Commit, Branch, PullRequest, FalsePositive}

func (f Field) required() bool {
	return f == Build || f == Test || f == Outcome
}

// Unit is the unit of a table's durations.
type Unit string

// These are the units. The zero Unit also means seconds.
const (
	InSeconds      Unit = "s"
	InMilliseconds Unit = "ms"
	InMinutes      Unit = "min"
)

func (u Unit) toSeconds(duration float64) float64 {
	switch u {
	case InMilliseconds:
		return duration / 1000
	case InMinutes:
		return duration * 60
	default:
		return duration
	}
}

// Layout says how to read a table. The zero Layout reads the usual column names, and the usual words for outcomes.
type Layout struct {
	// Passed, Failed and Skipped are further words for each outcome. They override the usual ones.
	Passed, Failed, Skipped []string
	Unit                    Unit
	DateOrder               datasets.DateOrder

	// renamed holds the column names that Map was given.
	renamed map[Field]string
}

// Map takes FIELD=COLUMN, which says that a field is in a column of another name.
func (l *Layout) Map(pair string) error {
	name, column, _ := strings.Cut(pair, "=")
	field := Field(name)
	if !slices.Contains(allFields, field) || column == "" {
		return fmt.Errorf("%q is not FIELD=COLUMN, with a field from %v", pair, allFields)
	}
	if _, repeated := l.renamed[field]; repeated {
		return fmt.Errorf("%s is given two columns", field)
	}

	if l.renamed == nil {
		l.renamed = map[Field]string{}
	}
	l.renamed[field] = column
	return nil
}

// MapsColumns reports whether Map has given any field a column of another name.
func (l Layout) MapsColumns() bool {
	return len(l.renamed) > 0
}

// Name returns the name of a field's column.
func (l Layout) Name(field Field) string {
	if name, renamed := l.renamed[field]; renamed {
		return name
	}
	return string(field)
}

// findColumns returns the index of each field's column. It fails the reader if a field is absent that is required, or
// that the user has mapped.
func (l Layout) findColumns(rows *table.Reader) map[Field]int {
	columns := map[Field]int{}
	for _, field := range allFields {
		_, renamed := l.renamed[field]
		if renamed || field.required() {
			columns[field] = rows.Require(l.Name(field))
		} else {
			columns[field] = rows.Column(l.Name(field))
		}
	}
	return columns
}

// verdict is the meaning of a word in the outcome column.
type verdict int

const (
	unknown verdict = iota
	passed
	failed
	flaky
	skipped
)

// verdicts returns the meaning of each word, in lower case. The usual words do not include 0, 1, true or false,
// because tables use those both ways round.
func (l Layout) verdicts() map[string]verdict {
	meanings := map[string]verdict{}
	define := func(meaning verdict, words ...string) {
		for _, word := range words {
			meanings[strings.ToLower(strings.TrimSpace(word))] = meaning
		}
	}

	define(passed, "passed", "pass", "ok", "success", "successful", "succeeded")
	define(failed, "failed", "fail", "failure", "error", "errored", "broken", "timeout", "crash")
	define(flaky, "flaky")
	define(skipped, "skipped", "skip", "ignored", "disabled", "pending")

	// Failed comes last, so that a word given for two outcomes cannot hide a failure.
	define(passed, l.Passed...)
	define(skipped, l.Skipped...)
	define(failed, l.Failed...)
	return meanings
}
