package eval

import (
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/testenv"
	"github.com/cisave/cisave/models"
)

// Every expected value in this package's tests was worked by hand.

// within takes two numbers for equal if they differ by less than the tolerance, or if both are undefined.
func within(tolerance float64) cmp.Option {
	return cmp.Comparer(func(a, b Number) bool {
		return math.Abs(float64(a-b)) < tolerance || (!a.Defined() && !b.Defined())
	})
}

// eightBuilds returns a project with two lines, and says which of its builds were skipped.
func eightBuilds() (*datasets.Project, []bool) {
	project := &datasets.Project{Name: "=a/b", Builds: []datasets.Build{
		{ID: 0, Branch: "main", Seconds: 10},
		// This first failure is skipped, and found two builds late.
		{ID: 1, Branch: "main", Seconds: 20, Failed: true, FailedTestCount: 3},
		// This first failure is skipped, and fixed unseen.
		{ID: 2, Branch: "topic", Seconds: math.NaN(), Failed: true},
		// This failure is skipped, and found one build late.
		{ID: 3, Branch: "main", Seconds: 20, Failed: true},
		{ID: 4, Branch: "topic", Seconds: 30},
		{ID: 5, Branch: "main", Seconds: 40, Failed: true, FailedTestCount: 1},
		// This first failure runs.
		{ID: 6, Branch: "topic", Seconds: 40, Failed: true, FailedTestCount: 4},
		// This failure is skipped, and then its line ends.
		{ID: 7, Branch: "topic", Seconds: 20, Failed: true, FailedTests: []string{"a", "b"}},
	}}
	return project, []bool{false, true, true, true, true, false, false, true}
}

func embeddedBundle(t *testing.T) *models.Bundle {
	t.Helper()
	return testenv.Must(models.Open(models.DefaultBundle))(t)
}

func evaluate(t *testing.T, experiment Experiment, bundle *models.Bundle) *Result {
	t.Helper()
	return testenv.Must(Evaluate(t.Context(), experiment, bundle, nil))(t)
}
