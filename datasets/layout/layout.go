// Package layout says how to read any team's table: which column holds what, and what its words and units mean.
// The user's flags fill in a [Layout], which the importers of builds, tests and features take.
package layout

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cisave/cisave/datasets"
)

// Field is something that a column can hold. It is also the column's usual name.
type Field string

// These fields describe a build, and any table may have them.
const (
	Build       Field = "build"
	StartedAt   Field = "started_at"
	Commit      Field = "commit"
	Branch      Field = "branch"
	PullRequest Field = "pull_request"
	Project     Field = "project"
)

// These fields describe a row.
const (
	Outcome Field = "outcome"
	// Failures counts failed tests or attempts. It can stand in for Outcome.
	Failures      Field = "failures"
	Seconds       Field = "seconds"
	JobSeconds    Field = "job_seconds"
	FinishedAt    Field = "finished_at"
	Test          Field = "test"
	FalsePositive Field = "false_positive"
)

// Unit is the unit of a table's durations.
type Unit string

// These are the units. The zero Unit also means seconds.
const (
	InSeconds      Unit = "s"
	InMilliseconds Unit = "ms"
	InMinutes      Unit = "min"
)

// ToSeconds converts a duration.
func (u Unit) ToSeconds(duration float64) float64 {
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

// Map takes FIELD=COLUMN, which says that one of the known fields is in a column of another name.
func (l *Layout) Map(pair string, known []Field) error {
	name, column, _ := strings.Cut(pair, "=")
	field := Field(name)
	if !slices.Contains(known, field) || column == "" {
		return fmt.Errorf("%q is not FIELD=COLUMN, with a field from %v", pair, known)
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

// Maps reports whether Map has given a field a column.
func (l Layout) Maps(field Field) bool { return l.renamed[field] != "" }

// Name returns the name of a field's column.
func (l Layout) Name(field Field) string {
	if name, renamed := l.renamed[field]; renamed {
		return name
	}
	return string(field)
}
