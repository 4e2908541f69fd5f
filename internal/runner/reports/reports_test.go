package reports

import (
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/cisave/cisave/internal/testenv"
)

func parsed(t *testing.T, text string) *Report {
	t.Helper()
	report := &Report{RunPassed: true}
	testenv.Check(t, report.read(strings.NewReader(text)))
	return report
}

func TestRealReports(t *testing.T) {
	type counts struct{ Tests, Attempts, Failed, BuildFailures int }
	// Where the literal count is not the truth.
	corrections := map[string]func(*counts){
		"generated/ctest-junit.xml": func(c *counts) { c.Failed++ }, // a test that was never built
		"launchable/playwright.xml": func(c *counts) {
			c.Tests = 93
			c.Failed = 3
		}, // three browsers
		// In the next four, names repeat without being retries.
		"dorny/pulsar-test-report.xml":         func(c *counts) { c.Tests = c.Attempts },
		"dorny/testng-pulsar-single.xml":       func(c *counts) { c.Tests = c.Attempts },
		"enricomi/mocha-latex-utensils.xml":    func(c *counts) { c.Tests = c.Attempts },
		"jenkins/negative-duration.xml":        func(c *counts) { c.Tests = c.Attempts },
		"jenkins/surefire-flaky-failure.xml":   func(c *counts) { c.Attempts += 2 },
		"jenkins/surefire-rerun-failure.xml":   func(c *counts) { c.Attempts += 3 },
		"mikepenz/marathon-flaky.xml":          func(c *counts) { c.Attempts++ },
		"gotestsum/go-test-build-failed.jsonl": func(c *counts) { c.BuildFailures = 1 },
		"gotestsum/go-test.jsonl":              func(c *counts) { c.BuildFailures = 1 },
		"gotestsum/gotestsum-junit.xml":        func(c *counts) { c.BuildFailures = 1 },
	}
	rows := strings.Split(strings.TrimSpace(string(testenv.Must(os.ReadFile(testenv.Shared(t, "reports", "expected.tsv")))(t))), "\n")[1:]
	if len(rows) < 40 {
		t.Fatalf("only %d reports are listed", len(rows))
	}
	for _, row := range rows {
		cells := strings.Split(row, "\t")
		number := func(column int) int { return testenv.Must(strconv.Atoi(cells[column]))(t) }
		want := counts{Tests: number(6), Attempts: number(1), Failed: number(7)}
		if correct := corrections[cells[0]]; correct != nil {
			correct(&want)
		}
		var report Report
		testenv.Check(t, report.ReadFile(testenv.Shared(t, "reports", cells[0])))
		got := counts{Tests: len(report.Tests), BuildFailures: len(report.BuildFailures)}
		for _, test := range report.Tests {
			got.Attempts += len(test.Attempts)
			if test.Outcome() == Failed {
				got.Failed++
			}
		}
		if got != want {
			t.Errorf("%s: got %+v, want %+v", cells[0], got, want)
		}
	}
}

func TestResultsWorkedByHand(t *testing.T) {
	const goStart = `{"Action":"run","Package":"p","Test":"TestA"}` + "\n"
	const goPass = goStart + `{"Action":"pass","Package":"p","Test":"TestA","Elapsed":2}` + "\n"
	for name, c := range map[string]struct {
		text          string
		want          []Test
		buildFailures []string
	}{
		"trap 24: retries stay in order": {
			text: `<testsuite name="s"><testcase name="a" time="1"><failure/></testcase><testcase name="a" time="2"/></testsuite>`,
			want: []Test{{ID: "s::a", Attempts: []Outcome{Failed, Passed}, Seconds: 3}}},
		"trap 25: totals are ignored": {
			text: `<testsuite name="s" tests="3" failures="2"><testcase classname="s" name="a"><flakyFailure/></testcase></testsuite>`,
			want: []Test{{ID: "s::a", Attempts: []Outcome{Failed, Passed}}}},
		"trap 26: a build failure is no test": {
			text: `{"Action":"fail","Package":"p","FailedBuild":"p"}`, buildFailures: []string{"p"}},
		"trap 27: an unfinished test failed": {
			text: goStart + `{"Action":"fail","Package":"p"}`, want: []Test{{ID: "p::TestA", Attempts: []Outcome{Failed}}}},
		"a stream that was cut off": {
			text: goPass + `{"Action":"ru`, want: []Test{{ID: "p::TestA", Attempts: []Outcome{Passed}, Seconds: 2}}, buildFailures: []string{"p"}},
		"a cached pass": {
			text: goPass + `{"Action":"output","Package":"p","Output":"ok  \tp\t(cached)\n"}` + "\n" + `{"Action":"pass","Package":"p"}`,
			want: []Test{{ID: "p::TestA", Attempts: []Outcome{Passed}, Seconds: 2, Cached: true}}},
		"trap 29: control characters": {
			text: "<?xml version=\"1.1\"?><testsuite><testcase name=\"a&#27;&#xe9;\"><failure>\x1b[31m\x00\xff&#x0;</failure></testcase></testsuite>",
			want: []Test{{ID: "a?é", Attempts: []Outcome{Failed}}}},
		"Latin-1": {
			text: "<?xml version='1.0' encoding='ISO-8859-1'?><testsuite><testcase name='caf\xe9'/></testsuite>",
			want: []Test{{ID: "café", Attempts: []Outcome{Passed}}}},
		"UTF-16, as PowerShell redirects": {
			text: testenv.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(goPass + `{"Action":"pass","Package":"p"}` + "\r\n"))(t),
			want: []Test{{ID: "p::TestA", Attempts: []Outcome{Passed}, Seconds: 2}}},
		"TRX": {
			text: `<TestRun><Results><UnitTestResult testId="1" testName="N.C.M" outcome="Timeout" duration="01:02:03.5"/></Results>` +
				`<TestDefinitions><UnitTest id="1"><TestMethod className="N.C, Assembly"/></UnitTest></TestDefinitions></TestRun>`,
			want: []Test{{ID: "N.C::M", Attempts: []Outcome{Failed}, Seconds: 3723.5}}},
	} {
		report := parsed(t, c.text)
		if diff := cmp.Diff(c.want, report.Tests, cmpopts.IgnoreUnexported(Test{})) + cmp.Diff(c.buildFailures, report.BuildFailures); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

// Trap 28.
func TestTimesAreReadLeniently(t *testing.T) {
	for text, want := range map[string]float64{
		"1,234.5": 1234.5, "1.234,5": 1234.5, "1 234,5": 1234.5, "0,125": 0.125, "2": 2, "1.0E-3": 0.001, "1.5s": 1.5, "-3": 0, "": 0, "NaN": 0, "Inf": 0,
	} {
		if got := parsed(t, `<testsuite><testcase name="a" time="`+text+`"/></testsuite>`).Tests[0].Seconds; got != want {
			t.Errorf("%q reads as %v, want %v", text, got, want)
		}
	}
}

func TestBadReportsAreRefused(t *testing.T) {
	for want, text := range map[string]string{
		"empty": " \n", "cut short": "<testsuite><testcase", "starts with <coverage>": "<coverage/>", "not JUnit XML": "ok  \tp\t0.1s\n",
		"more than 64 deep": strings.Repeat("<testsuite>", 100000), "no elements": `<?xml version="1.0"?>`,
		"event is damaged":         `{"Action":"fail","Package":"p","Elapsed":NaN}` + "\n" + `{"Action":"pass","Package":"q"}`,
		"invalid character entity": `<!DOCTYPE a [<!ENTITY b SYSTEM "secret.txt">]><testsuite><testcase name="&b;"/></testsuite>`,
	} {
		if err := new(Report).ReadFile(testenv.WriteFile(t, "report", text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	huge := testenv.WriteFile(t, "huge.xml", "")
	testenv.Check(t, os.Truncate(huge, MaxBytes+1))
	if err := new(Report).ReadFile(huge); err == nil || !strings.Contains(err.Error(), "over 256 MiB") {
		t.Errorf("got %v", err)
	}
}

// Traps 20 and 22.
func TestLocate(t *testing.T) {
	files := fstest.MapFS{
		"api/tests/test_a.py": {}, "web/tests/test_a.py": {}, "a.test.js": {}, "web/a.test.js": {}, "api/a.test.js": {},
		"core/src/test/java/shop/CartTest.java": {}, "x/spec/same_spec.rb": {}, "y/spec/same_spec.rb": {},
		"tool/go.mod": {Data: []byte("module example.invalid/m\n")}, "tool/p/a_test.go": {Data: []byte("package p; func TestA(t *T) {}")}, "tool/p/b_test.go": {Data: []byte("package p; func TestAB(t *T) {}")},
	}
	for from, want := range map[struct{ file, suite, class, name string }]string{
		{class: "tests.test_a.TestCart"}:                 "api/tests/test_a.py",
		{class: "shop.CartTest$Inner"}:                   "core/src/test/java/shop/CartTest.java",
		{file: "/repo/a.test.js"}:                        "a.test.js",
		{file: "./a.test.js"}:                            "api/a.test.js",
		{suite: `D:\a\elsewhere\web\a.test.js`}:          "web/a.test.js",
		{suite: "example.invalid/m/p", name: "TestAB/x"}: "tool/p/b_test.go",
		{file: "spec/same_spec.rb"}:                      "",
		{class: "shop.Gone"}:                             "",
	} {
		var report Report
		report.add(entry{origin: origin{file: from.file, suite: from.suite, class: from.class}, name: from.name})
		report.Locate(Checkout{FS: files, Files: slices.Sorted(maps.Keys(files)), Root: "/repo", Dir: "api"})
		if report.Tests[0].File != want {
			t.Errorf("%+v is in %q, want %q", from, report.Tests[0].File, want)
		}
	}
}

func FuzzReport(f *testing.F) {
	f.Add(`<testsuites><testsuite name="s"><testcase name="a&#27;" time="1,5"><flakyFailure/></testcase></testsuite></testsuites>`)
	f.Add(`<TestRun><Results><UnitTestResult testName="a" outcome="Passed" duration="0:0:1"/></Results></TestRun>`)
	f.Add(`{"Action":"run","Package":"p","Test":"T"}` + "\n" + `{"Action":"pass","Package":"p","Test":"T","Elapsed":1}`)
	f.Fuzz(func(t *testing.T, text string) {
		var report Report
		if report.read(strings.NewReader(text)) != nil {
			return
		}
		report.Locate(Checkout{FS: fstest.MapFS{}, Files: []string{"a.py", "p/a_test.go"}, Dir: "."})
		for _, test := range report.Tests {
			if len(test.Attempts) == 0 || !(test.Seconds >= 0) {
				t.Errorf("got %+v", test)
			}
		}
	})
}
