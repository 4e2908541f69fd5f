package reports

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestARepeatedNameIsARetryOnlyIfNothingElseFits(t *testing.T) {
	const (
		fails  = `<testcase name="a"><failure/></testcase>`
		passes = `<testcase name="a"/>`
		pytest = `name="pytest"`
	)
	suite := func(attributes, cases string) string {
		return "<testsuite " + attributes + ">" + cases + "</testsuite>"
	}
	for name, c := range map[string]struct {
		runPassed bool
		documents []string
		want      []string
	}{
		"a failure in a run that failed": {
			documents: []string{suite("", fails+passes)},
			want:      []string{"a [failed]", "a #2 [passed]"},
		},
		"a failure in a run that passed": {
			runPassed: true,
			documents: []string{suite("", fails+fails+passes)},
			want:      []string{"a [failed failed passed]"},
		},
		"a retry on another machine": {
			runPassed: true,
			documents: []string{suite(`hostname="x"`, fails), suite(`hostname="y"`, passes)},
			want:      []string{"a [failed passed]"},
		},
		"a pass, which nobody retries": {
			runPassed: true,
			documents: []string{suite("", passes+fails)},
			want:      []string{"a [passed]", "a #2 [failed]"},
		},
		"two files": {
			runPassed: true,
			documents: []string{suite(`file="x.js"`, fails) + suite(`file="y.js"`, passes)},
			want:      []string{"a [failed]", "y.js::a [passed]"},
		},
		"two browsers": {
			runPassed: true,
			documents: []string{suite(`hostname="firefox"`, fails) + suite(`hostname="webkit"`, passes)},
			want:      []string{"a [failed]", "webkit::a [passed]"},
		},
		"pytest's retries": {
			documents: []string{suite(pytest, passes+fails)},
			want:      []string{"pytest::a [passed failed]"},
		},
		"two of pytest's reports, merged": {
			documents: []string{"<testsuites>" + suite(pytest, fails) + suite(pytest, passes) + "</testsuites>"},
			want:      []string{"pytest::a [failed]", "pytest::a #2 [passed]"},
		},
		"pytest under two interpreters": {
			documents: []string{suite(pytest, fails), suite(pytest, passes)},
			want:      []string{"pytest::a [failed]", "pytest::a #2 [passed]"},
		},
	} {
		report := located(t, &Report{RunPassed: c.runPassed}, nil, c.documents...)
		if diff := cmp.Diff(c.want, attemptsByID(report)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
