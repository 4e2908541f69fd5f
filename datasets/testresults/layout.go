package testresults

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/table"
)

// Field is something that a column can hold. It is also the column's usual name.
type Field string

// The first three are required.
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

var fields = []Field{Build, Test, Outcome, Seconds, StartedAt, Commit, Branch, PullRequest, FalsePositive}

// Unit is that of a table's durations.
type Unit string

// The units. The zero Unit is seconds.
const (
	InSeconds      Unit = "s"
	InMilliseconds Unit = "ms"
	InMinutes      Unit = "min"
)

func (u Unit) seconds(duration float64) float64 {
	switch u {
	case InMilliseconds:
		return duration / 1000
	case InMinutes:
		return duration * 60
	default:
		return duration
	}
}

// Layout says how to read a table. The zero Layout reads the usual names and words.
type Layout struct {
	renamed map[Field]string
	// Passed, Failed and Skipped are further words for each outcome. They override the usual ones.
	Passed, Failed, Skipped []string
	Unit                    Unit
	DateOrder               table.DateOrder
}

// Map takes FIELD=COLUMN.
func (l *Layout) Map(pair string) error {
	field, column, _ := strings.Cut(pair, "=")
	if !slices.Contains(fields, Field(field)) || column == "" {
		return fmt.Errorf("%q is not FIELD=COLUMN, with a field from %v", pair, fields)
	}
	if _, repeated := l.renamed[Field(field)]; repeated {
		return fmt.Errorf("%s is given two columns", field)
	}
	if l.renamed == nil {
		l.renamed = map[Field]string{}
	}
	l.renamed[Field(field)] = column
	return nil
}

// Name returns the name of a field's column.
func (l Layout) Name(field Field) string {
	if name, renamed := l.renamed[field]; renamed {
		return name
	}
	return string(field)
}

// column finds a field. One that the user has mapped must be there.
func (l Layout) column(rows *table.Reader, field Field) int {
	if _, renamed := l.renamed[field]; renamed || slices.Contains(fields[:3], field) {
		return rows.Require(l.Name(field))
	}
	return rows.Column(l.Name(field))
}

type verdict int

const (
	unknown verdict = iota
	passed
	failed
	flaky
	skipped
)

// verdicts has no entry for 0, 1, true or false, which tables use both ways round.
func (l Layout) verdicts() map[string]verdict {
	known := map[string]verdict{}
	add := func(v verdict, words []string) {
		for _, word := range words {
			known[strings.ToLower(strings.TrimSpace(word))] = v
		}
	}
	add(passed, strings.Fields("passed pass ok success successful succeeded"))
	add(failed, strings.Fields("failed fail failure error errored broken timeout crash"))
	add(flaky, []string{"flaky"})
	add(skipped, strings.Fields("skipped skip ignored disabled pending"))
	add(passed, l.Passed)
	add(skipped, l.Skipped)
	add(failed, l.Failed)
	return known
}
