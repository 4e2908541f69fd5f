package job

import (
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job/jobtest"
	"github.com/cisave/cisave/internal/runner/reports"
)

func TestReportsOverruleTheStatusAndThePlan(t *testing.T) {
	s := newTestedShop(t)
	s.Commit("Docs", jobtest.Docs)
	plan, planFile := s.writePlan(byRules)
	result := s.record(RecordOptions{
		Status:   history.Passed,
		PlanFile: planFile,
		Reports:  []string{jobtest.JUnit(t, "test_tax!", "test_other")},
	})
	if result.Counts[reports.Passed] != 1 || result.Counts[reports.Failed] != 1 || result.Tests != nil {
		t.Errorf("got %+v", result)
	}

	run := jobtest.LastRecord(t, s.job.History).Run
	if plan.Action != infer.Skip || run.Action != infer.Partial || run.Status != history.Failed {
		t.Errorf("a plan to %s is recorded as %+v", plan.Action, run)
	}
	if !run.Results.OnlyTestsFailed || !slices.Equal(run.Results.Failing, []string{"tests/test_tax.py"}) {
		t.Errorf("the results are %+v", run.Results)
	}
}

// The plan would leave out test_other. Each test takes two seconds.
func TestAnObservationSaysWhatWouldHaveBeenSavedAndMissed(t *testing.T) {
	s := newTestedShop(t)
	s.Commit("Code", jobtest.Code)
	_, planFile := s.writePlan(observing(byHalf))

	for _, c := range []struct {
		tests          []string
		seconds, saved float64
		missed         bool
	}{
		{tests: []string{"test_tax!", "test_other!"}, seconds: 10, saved: 2},
		{tests: []string{"test_tax", "test_other!"}, seconds: 10, saved: 2, missed: true},
		// The tests ran side by side, so half of their time is half of the run's.
		{tests: []string{"test_tax!", "test_other"}, seconds: 3, saved: 1.5},
	} {
		written := []string{jobtest.JUnit(t, c.tests...)}
		s.record(RecordOptions{Status: history.Failed, PlanFile: planFile, Seconds: &c.seconds, Reports: written})
		summary := jobtest.LastRecord(t, s.job.History).Plan
		if summary.Would != infer.Partial || summary.WouldSaveSeconds != c.saved || summary.WouldMiss != c.missed {
			t.Errorf("%+v gives %+v", c, summary)
		}
	}
}

func TestAFailureIsRecordedEvenWithoutItsReport(t *testing.T) {
	s := newTestedShop(t)
	for _, status := range []history.Status{history.Failed, history.Passed} {
		options := RecordOptions{Job: s.job, Status: status, Full: true, Reports: []string{"missing.xml"}}
		if _, err := Record(t.Context(), options); err == nil || !strings.Contains(err.Error(), "missing.xml") {
			t.Errorf("a run that %s gives %v", status, err)
		}
		if jobtest.LastRecord(t, s.job.History).Status != history.Failed {
			t.Errorf("after a run that %s, the failure is not the last word", status)
		}
	}
}

func TestASkipNeedsNoReport(t *testing.T) {
	s := newTestedShop(t)
	s.Commit("Docs", jobtest.Docs)
	s.decideAndRecord(byRules, history.Passed, "missing.xml")
	if record := jobtest.LastRecord(t, s.job.History); record.Action != infer.Skip {
		t.Errorf("got %+v", record)
	}
}
