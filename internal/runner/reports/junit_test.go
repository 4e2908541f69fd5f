package reports

import "testing"

func TestJUnit(t *testing.T) {
	want := []Test{
		{ID: "shop.CartTest::adds", Attempts: []Outcome{Passed}, Seconds: 0.5},
		{ID: "shop.CartTest::removes", Attempts: []Outcome{Failed}, Seconds: 1.5},
		{ID: "shop.CartTest::pays", Attempts: []Outcome{Skipped}},
		{ID: "shop.CartTest::flaky", Attempts: []Outcome{Failed, Failed, Passed}},
		{ID: "shop.CartTest::broken", Attempts: []Outcome{Failed, Failed}},
		{ID: "inner::nested", Attempts: []Outcome{Passed}},
		{ID: "ctest::not built", Attempts: []Outcome{Failed}},
		{ID: "ctest::skips itself", Attempts: []Outcome{Skipped}},
		{ID: "ctest::switched off", Attempts: []Outcome{Skipped}},
		{ID: "ctest::fails", Attempts: []Outcome{Failed}},
		{ID: "m/gotestsum::TestMain", Attempts: []Outcome{Failed}},
	}
	expectResults(t, fixture(t, "junit.xml"), want, "does not load", "m/gotestsum")
}

func TestRetriesStayInOrder(t *testing.T) {
	report := parsed(t, `<testsuite name="s">
		<testcase name="a" time="1"><failure/></testcase>
		<testcase name="a" time="2"/>
	</testsuite>`)
	expectResults(t, report, []Test{{ID: "s::a", Attempts: []Outcome{Failed, Passed}, Seconds: 3}})
}

func TestTotalsAreIgnored(t *testing.T) {
	report := parsed(t, `<testsuite name="s" tests="3" failures="2">
		<testcase classname="s" name="a"><flakyFailure/></testcase>
	</testsuite>`)
	expectResults(t, report, []Test{{ID: "s::a", Attempts: []Outcome{Failed, Passed}}})
}

func TestTimesAreReadLeniently(t *testing.T) {
	for text, want := range map[string]float64{
		"1,234.5": 1234.5,
		"1.234,5": 1234.5,
		"1 234,5": 1234.5,
		"0,125":   0.125,
		"2":       2,
		"1.0E-3":  0.001,
		"1.5s":    1.5,
		"-3":      0,
		"":        0,
		"NaN":     0,
		"Inf":     0,
	} {
		report := parsed(t, `<testsuite><testcase name="a" time="`+text+`"/></testsuite>`)
		if got := report.Tests[0].Seconds; got != want {
			t.Errorf("%q reads as %v, want %v", text, got, want)
		}
	}
}
