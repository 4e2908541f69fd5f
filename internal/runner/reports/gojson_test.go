package reports

import "testing"

const (
	goTestPasses = `{"Action":"run","Package":"p","Test":"TestA"}` + "\n" +
		`{"Action":"pass","Package":"p","Test":"TestA","Elapsed":2}` + "\n"
	goPackagePasses = `{"Action":"pass","Package":"p"}`
)

// A package that does not build is no test, and a test that never ends in a package that fails has failed.
func TestGoJSON(t *testing.T) {
	want := []Test{
		{ID: "m/a::TestTwice", Attempts: []Outcome{Failed, Passed}, Seconds: 3},
		{ID: "m/a::TestTwice/sub", Attempts: []Outcome{Passed}, Seconds: 0.5},
		{ID: "m/a::TestSkips", Attempts: []Outcome{Skipped}},
		{ID: "m/b::TestHangs", Attempts: []Outcome{Failed}},
	}
	expectResults(t, fixture(t, "gotest.jsonl"), want, "m/broken")
}

func TestAPackageWhoseStreamIsCutOffHasFailed(t *testing.T) {
	report := parsed(t, goTestPasses+`{"Action":"ru`)
	expectResults(t, report, []Test{{ID: "p::TestA", Attempts: []Outcome{Passed}, Seconds: 2}}, "p")
}

func TestACachedPass(t *testing.T) {
	const cached = `{"Action":"output","Package":"p","Output":"ok  \tp\t(cached)\n"}` + "\n"
	report := parsed(t, goTestPasses+cached+goPackagePasses)
	expectResults(t, report, []Test{{ID: "p::TestA", Attempts: []Outcome{Passed}, Seconds: 2, Cached: true}})
}
