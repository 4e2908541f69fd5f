package reports

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cisave/cisave/internal/testenv"
)

func TestAFileWithTestsThatAreNotReportedIsUnfinished(t *testing.T) {
	files := map[string]string{
		"go.mod":            "module m",
		"p/whole_test.go":   "package p\nfunc TestMain() {}\nfunc TestA() {}\nfunc Testament() {}\nfunc Example() {}",
		"p/half_test.go":    "package p\nfunc TestB() {}\nfunc ExampleB() {\n// Output: b\n}",
		"p/helpers_test.go": "package p\nfunc BenchmarkC() {}",
		"q/helpers_test.go": "package q",
		"test_whole.py":     "def test_a(): pass\ndef test_b(): pass\n@pytest.fixture\ndef test_client(): pass",
		"test_half.py":      "def test_a(n): pass\ndef test_b(): pass",
	}
	const junit = `<testsuite>
		<testcase classname="test_whole" name="test_a"/>
		<testcase classname="test_whole" name="test_b_0_x"/>
		<testcase classname="test_half.TestChild" name="test_inherited"/>
		<testcase classname="test_half" name="test_a[1]"/>
		<testcase classname="test_half" name="test_a[2]"/>
	</testsuite>`

	report := located(t, &Report{}, files, junit, goEvents("pass", "pass TestA", "pass TestB"))
	if diff := cmp.Diff(FileSet{"p/half_test.go": true, "test_half.py": true}, report.Unfinished); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(FileSet{"p/helpers_test.go": true}, report.Helpers); diff != "" {
		t.Error(diff)
	}
}

func TestAReportThatIsCutShortLeavesItsFilesUnfinished(t *testing.T) {
	report := &Report{}
	if report.read(strings.NewReader(`<testsuite><testcase classname="test_a" name="test[1]"/><testc`)) == nil {
		t.Fatal("the report was accepted")
	}
	if !located(t, report, map[string]string{"test_a.py": ""}).Unfinished["test_a.py"] {
		t.Error("its file counts as finished")
	}
}

func TestAReportOfAnEarlierRunLeavesItsFilesUnfinished(t *testing.T) {
	path := testenv.WriteFile(t, "a.xml", `<testsuite><testcase classname="test_a" name="test"/></testsuite>`)
	written := testenv.Must(os.Stat(path))(t).ModTime()
	for start, want := range map[time.Time]bool{written: false, written.Add(time.Second): true} {
		report := &Report{}
		testenv.Check(t, report.ReadFile(path))
		report.DistrustBefore(start)
		if got := located(t, report, map[string]string{"test_a.py": ""}).Unfinished["test_a.py"]; got != want {
			t.Errorf("for a run that started %v after it, got %v", start.Sub(written), got)
		}
	}
}
