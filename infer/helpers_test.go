package infer_test

import (
	"strings"
	"testing"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/internal/enginetest"
)

var firstDay = time.Date(2024, 3, 1, 9, 0, 0, 0, time.UTC)

// pastBuild is an earlier build of a sampleSuite.
type pastBuild struct {
	day  int
	tree string
	// failed has the letters of the tests that failed, and falsePositives of those that were labelled so.
	failed, falsePositives string
}

// sampleSuite has tests named a, b, c and so on. Its request is of a project that was not mined.
type sampleSuite struct {
	history features.History
	request infer.Request
}

// newSampleSuite makes a test for each of the times, and a request on the given day.
func newSampleSuite(seconds []float64, today int, builds ...pastBuild) *sampleSuite {
	now := firstDay.AddDate(0, 0, today).Add(time.Hour)
	s := &sampleSuite{request: infer.Request{Commit: "head", Line: "topic", Time: now, Unmined: true}}
	for i := range seconds {
		s.addTest(string(rune('a' + i)))
	}
	for _, build := range builds {
		run := features.Run{
			Line:   "main",
			Time:   firstDay.AddDate(0, 0, build.day),
			Tree:   build.tree,
			Failed: build.failed != "",
		}
		for i, test := range s.request.Tests {
			failed := strings.Contains(build.failed, test.File)
			run.Results = append(run.Results, datasets.TestResult{
				Test:          test.File,
				Seconds:       seconds[i],
				Failed:        failed,
				FalsePositive: strings.Contains(build.falsePositives, test.File),
			})
			if failed {
				run.FailingTests = append(run.FailingTests, &datasets.TestFile{Path: test.File})
			}
		}
		s.history.Observe(run)
	}
	return s
}

func (s *sampleSuite) addTest(file string) {
	s.request.Tests = append(s.request.Tests, datasets.TestID{File: file})
}

func (s *sampleSuite) plan(t *testing.T, policy infer.Policy) infer.Plan {
	t.Helper()
	return infer.Decide(enginetest.Simple(t).Situation(s.request, &s.history), policy).Plan()
}

// expect takes the names of the tests in order, with a bar before those that are left out.
func (s *sampleSuite) expect(t *testing.T, policy infer.Policy, want string) {
	t.Helper()
	var run, leftOut string
	for _, test := range s.plan(t, policy).Tests {
		if test.Run {
			run += test.ID().String()
		} else {
			leftOut += test.ID().String()
		}
	}
	if got := strings.TrimSuffix(run+"|"+leftOut, "|"); got != want {
		t.Errorf("%s gives %s, want %s", policy.Tests, got, want)
	}
}

func using(strategy infer.Strategy) infer.Policy {
	return infer.Policy{Tests: infer.TestSetting{Strategy: strategy}}
}

func cut(kind infer.CutKind, value float64) infer.Policy {
	return infer.Policy{Tests: infer.TestSetting{Cut: infer.Cut{Kind: kind, Value: value}}}
}
