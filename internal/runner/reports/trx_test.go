package reports

import "testing"

func TestTRX(t *testing.T) {
	want := []Test{
		{ID: "Shop.CartTests::Adds", Attempts: []Outcome{Passed}, Seconds: 0.25},
		{ID: "Shop.CartTests::Pays", Attempts: []Outcome{Skipped}},
		{ID: "Shop.CardTests::Waits", Attempts: []Outcome{Failed}, Seconds: 3723.5},
	}
	expectResults(t, fixture(t, "results.trx"), want, "the test host")
}

func TestTRXWithoutASummaryHasNoBuildFailure(t *testing.T) {
	report := parsed(t, `<TestRun><Results><UnitTestResult testName="M" outcome="Failed"/></Results></TestRun>`)
	expectResults(t, report, []Test{{ID: "M", Attempts: []Outcome{Failed}}})
}
