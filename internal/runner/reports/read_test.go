package reports

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/cisave/cisave/internal/testenv"
)

func TestBadReportsAreRefused(t *testing.T) {
	const (
		damagedEvent = `{"Action":"fail","Package":"p","Elapsed":NaN}` + "\n"
		entity       = `<!DOCTYPE a [<!ENTITY b SYSTEM "secret.txt">]>`
	)
	for want, text := range map[string]string{
		"empty":                    " \n",
		"cut short":                "<testsuite><testcase",
		"starts with <coverage>":   "<coverage/>",
		"goes on with <coverage>":  "<testsuite/><coverage/>",
		"not JUnit XML":            "ok  \tp\t0.1s\n",
		"more than 64 deep":        strings.Repeat("<testsuite>", 100000),
		"no elements":              `<?xml version="1.0"?>`,
		"event is damaged":         damagedEvent + `{"Action":"pass","Package":"q"}`,
		"invalid character entity": entity + `<testsuite><testcase name="&b;"/></testsuite>`,
	} {
		err := new(Report).ReadFile(testenv.WriteFile(t, "report", text))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAHugeReportIsRefused(t *testing.T) {
	huge := testenv.WriteFile(t, "huge.xml", "")
	testenv.Check(t, os.Truncate(huge, MaxBytes+1))
	if err := new(Report).ReadFile(huge); err == nil || !strings.Contains(err.Error(), "over 256 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestARunWithTooManyTestsIsRefused(t *testing.T) {
	report := Report{Tests: make([]Test, MaxTests)}
	err := report.ReadFile(testenv.WriteFile(t, "a.xml", `<testsuite><testcase name="a"/></testsuite>`))
	if err == nil || !strings.Contains(err.Error(), "over 1000000 tests") {
		t.Errorf("got %v", err)
	}
}

func TestFilesOfOtherFormatsBesideAReportArePassedOver(t *testing.T) {
	report := testenv.WriteFile(t, "TEST-a.xml", `<testsuite><testcase name="a"/></testsuite>`)
	others := []string{
		testenv.WriteFile(t, "testng-results.xml", "<testng-results/>"),
		testenv.WriteFile(t, "a.txt", "Tests run: 1"),
		testenv.WriteFile(t, "a-output.txt", ""),
		testenv.WriteFile(t, "index.html", "<!DOCTYPE html><html><br></html>"),
		t.TempDir(),
	}
	passedOver, err := new(Report).ReadFiles(append(slices.Clone(others), report))
	if err != nil || !slices.Equal(passedOver, others) {
		t.Errorf("passed over %q: %v", passedOver, err)
	}
	for name, paths := range map[string][]string{
		"no report at all": others,
		"an empty report":  {report, testenv.WriteFile(t, "TEST-b.xml", "")},
		"a damaged report": {report, testenv.WriteFile(t, "TEST-b.xml", "<testsuite><testc")},
		"a missing report": {report, filepath.Join(t.TempDir(), "TEST-b.xml")},
	} {
		if _, err := new(Report).ReadFiles(paths); err == nil {
			t.Errorf("%s is no error", name)
		}
	}
}

func FuzzReport(f *testing.F) {
	f.Add(`<testsuites><testsuite name="s">
		<testcase name="a&#27;" time="1,5"><flakyFailure/></testcase>
	</testsuite></testsuites>`)
	f.Add(`<TestRun><Results><UnitTestResult testName="a" outcome="Passed" duration="0:0:1"/></Results></TestRun>`)
	f.Add(goTestPasses)
	f.Fuzz(func(t *testing.T, text string) {
		var report Report
		if report.read(strings.NewReader(text)) != nil {
			return
		}
		report.Locate(Checkout{FS: fstest.MapFS{}, Files: []string{"a.py", "p/a_test.go"}, Dir: "."})
		for _, test := range report.Tests {
			if len(test.Attempts) == 0 || test.Seconds < 0 || math.IsNaN(test.Seconds) {
				t.Errorf("got %+v", test)
			}
		}
	})
}
