package reports

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/cisave/cisave/internal/testenv"
)

// located reads some documents, and finds their tests among some files.
func located(t *testing.T, report *Report, files map[string]string, documents ...string) *Report {
	t.Helper()
	for _, text := range documents {
		testenv.Check(t, report.read(strings.NewReader(text)))
	}
	fsys := checkoutOf(files)
	report.Locate(Checkout{FS: fsys, Files: slices.Sorted(maps.Keys(files)), Root: "/repo", Dir: "."})
	return report
}

func checkoutOf(files map[string]string) fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, content := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return fsys
}

func attemptsByID(report *Report) []string {
	var lines []string
	for _, test := range report.Tests {
		lines = append(lines, fmt.Sprint(test.ID, " ", test.Attempts))
	}
	return lines
}

func TestARepeatedNameIsARetryOnlyIfNothingElseFits(t *testing.T) {
	const fails, passes = `<testcase name="a"><failure/></testcase>`, `<testcase name="a"/>`
	suite := func(attributes, cases string) string {
		return "<testsuite " + attributes + ">" + cases + "</testsuite>"
	}
	for name, c := range map[string]struct {
		runPassed bool
		documents []string
		want      []string
	}{
		"a failure in a run that failed": {
			false, []string{suite("", fails+passes)}, []string{"a [failed]", "a #2 [passed]"}},
		"a failure in a run that passed": {
			true, []string{suite("", fails+fails+passes)}, []string{"a [failed failed passed]"}},
		"a retry on another machine": {
			true, []string{suite(`hostname="x"`, fails), suite(`hostname="y"`, passes)}, []string{"a [failed passed]"}},
		"a pass, which nobody retries": {
			true, []string{suite("", passes+fails)}, []string{"a [passed]", "a #2 [failed]"}},
		"two files": {
			true, []string{suite(`file="x.js"`, fails) + suite(`file="y.js"`, passes)},
			[]string{"a [failed]", "y.js::a [passed]"}},
		"two browsers": {
			true, []string{suite(`hostname="firefox"`, fails) + suite(`hostname="webkit"`, passes)},
			[]string{"a [failed]", "webkit::a [passed]"}},
		"pytest's retries": {
			false, []string{suite(`name="pytest"`, passes+fails)}, []string{"pytest::a [passed failed]"}},
		"two of pytest's reports, merged": {
			false, []string{"<testsuites>" + suite(`name="pytest"`, fails) + suite(`name="pytest"`, passes) + "</testsuites>"},
			[]string{"pytest::a [failed]", "pytest::a #2 [passed]"}},
		"pytest under two interpreters": {
			false, []string{suite(`name="pytest"`, fails), suite(`name="pytest"`, passes)},
			[]string{"pytest::a [failed]", "pytest::a #2 [passed]"}},
	} {
		report := located(t, &Report{RunPassed: c.runPassed}, nil, c.documents...)
		if diff := cmp.Diff(c.want, attemptsByID(report)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

// goEvents takes each result of the package m/p as "ACTION TEST".
func goEvents(verdict string, results ...string) string {
	var text strings.Builder
	for _, result := range results {
		action, test, _ := strings.Cut(result, " ")
		fmt.Fprintf(&text, `{"Action":%q,"Package":"m/p","Test":%q}`+"\n", action, test)
	}
	return text.String() + fmt.Sprintf(`{"Action":%q,"Package":"m/p"}`, verdict)
}

func TestAGoTestAndItsNamesakeInTheExternalPackageAreTwo(t *testing.T) {
	files := map[string]string{"go.mod": "module m", "p/in_test.go": "package p\nfunc TestA() {}"}
	events := goEvents("fail", "fail TestA", "pass TestA")
	repeated := attemptsByID(located(t, &Report{}, files, events))
	if !slices.Equal(repeated, []string{"m/p::TestA [failed passed]"}) {
		t.Errorf("a test that ran twice gives %q", repeated)
	}

	files["p/ex_test.go"] = "package p_test\nfunc TestA() {}"
	report := located(t, &Report{}, files, events)
	if diff := cmp.Diff([]string{"m/p::TestA [failed]", "m/p::TestA #2 [passed]"}, attemptsByID(report)); diff != "" {
		t.Fatal(diff)
	}
	if report.Tests[0].File != "p/in_test.go" || report.Tests[1].File != "p/ex_test.go" {
		t.Errorf("got %+v", report.Tests)
	}
}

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
		<testcase classname="test_whole" name="test_a"/><testcase classname="test_whole" name="test_b_0_x"/>
		<testcase classname="test_half.TestChild" name="test_inherited"/>
		<testcase classname="test_half" name="test_a[1]"/><testcase classname="test_half" name="test_a[2]"/></testsuite>`
	report := located(t, &Report{}, files, junit, goEvents("pass", "pass TestA", "pass TestB"))
	if diff := cmp.Diff(FileSet{"p/half_test.go": true, "test_half.py": true}, report.Unfinished); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(FileSet{"p/helpers_test.go": true}, report.Helpers); diff != "" {
		t.Error(diff)
	}
}

func TestAReportThatIsCutShortVouchesForNothing(t *testing.T) {
	report := &Report{}
	if report.read(strings.NewReader(`<testsuite><testcase classname="test_a" name="test[1]"/><testc`)) == nil {
		t.Fatal("the report was accepted")
	}
	if !located(t, report, map[string]string{"test_a.py": ""}).Unfinished["test_a.py"] {
		t.Error("its file counts as finished")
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

func TestControlCharactersAreReplacedWhereverAChunkEnds(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		padding := strings.Repeat("é", rapid.IntRange(0, 5000).Draw(t, "padding"))
		cases := strings.Repeat(`<testcase name="é&#27;&#xe9;`+"\x1b"+`"/>`, 300)
		var report Report
		err := report.read(strings.NewReader(`<?xml version="1.1"?><testsuite>` + padding + cases + `</testsuite>`))
		wrong := slices.ContainsFunc(report.Tests, func(test Test) bool { return test.name != "é?é?" })
		if err != nil || len(report.Tests) != 300 || wrong {
			t.Fatalf("got %d tests and %v", len(report.Tests), err)
		}
	})
}

func TestARunWithTooManyTestsIsRefused(t *testing.T) {
	report := Report{Tests: make([]Test, MaxTests)}
	err := report.ReadFile(testenv.WriteFile(t, "a.xml", `<testsuite><testcase name="a"/></testsuite>`))
	if err == nil || !strings.Contains(err.Error(), "over 1000000 tests") {
		t.Errorf("got %v", err)
	}
}

func TestValuesAreCutOutOfNames(t *testing.T) {
	files := map[string]string{
		"test_a.py": `@parametrize("user", ["ann", "bob line"]) def test_login(user): pass`,
		"a.test.js": "test.each(users)('logs in as %s', () => {})",
		"a_spec.rb": "it name do end",
	}
	variables := []string{"A=opensesame", "B=db://u:pw4db1@host/x", "C=open-the-door"}
	for _, c := range []struct{ file, name, want string }{
		{"test_a.py", "test_login[ann]", "test_login[ann]"},
		{"test_a.py", "test_login[bob line-7]", "test_login[bob line-7]"},
		{"test_a.py", "TestBase::test_inherited", "TestBase::test_inherited"},
		{"test_a.py", "test_login[hunter]", "test_login[…"},
		{"test_a.py", "test_login[ann line-pw]", "test_login[…"},
		{"test_a.py", "test_login[4821]", "test_login[…"},
		{"test_a.py", "test_login[12-34-56]", "test_login[…"},
		{"test_a.py", "test_made_from_opensesame", "…"},
		{"a.test.js", "logs in as users", "logs in as users"},
		{"a.test.js", "logs in as hunter and more", "logs in as …"},
		{"a_spec.rb", "hunter", "…"},
		{"test_a.py", "test_login_0_hunter_two", "test_login_0_…"},
		{"test_a.py", "test_login_0_ann", "test_login_0_ann"},
		{"test_a.py", "test_made_from_open_the_door", "…"},
		{"unknown.js", "logs in as users", "logs in as users"},
		{"unknown.js", "logs in as hunter", "logs in as …"},
		{"unknown.py", "test_adds", "test_adds"},
		{"unknown.py", "adds(hunter)", "adds(…"},
		{"unknown.py", "test_pw4db1", "…"},
		{"unknown.py", "test_ghp_a1B2c3D4e5F6g7H8i9", "…"},
	} {
		report := &Report{}
		report.Add(c.file, c.name, 0, Passed)
		located(t, report, files).HideValues(variables)
		if got := report.Tests[0].ID; got != c.file+"::"+c.want {
			t.Errorf("%q becomes %q, want %q", c.name, got, c.want)
		}
	}
}

func TestTestsWithHiddenValuesStayApartInAnyOrder(t *testing.T) {
	for _, events := range []string{
		goEvents("fail", "pass TestA/first", "fail TestA/second"),
		goEvents("fail", "fail TestA/second", "pass TestA/first"),
	} {
		files := map[string]string{"go.mod": "module m", "p/a_test.go": "package p\nfunc TestA() {}"}
		report := located(t, &Report{}, files, events)
		report.HideValues(nil)
		want := []string{"m/p::TestA/… #2 [failed]", "m/p::TestA/… [passed]"}
		if diff := cmp.Diff(want, slices.Sorted(slices.Values(attemptsByID(report)))); diff != "" {
			t.Error(diff)
		}
	}
}

func BenchmarkReadAndLocate(b *testing.B) {
	for _, count := range []int{1000, 10000} {
		var files []string
		text := []byte("<testsuite>")
		for i := range count {
			files = append(files, fmt.Sprintf("src/c%d/index.test.js", i))
			for test := range 10 {
				text = fmt.Appendf(text, `<testcase file="/ci/%s" name="t%d"/>`, files[i], test)
			}
		}
		path := filepath.Join(b.TempDir(), "report.xml")
		testenv.Check(b, os.WriteFile(path, append(text, "</testsuite>"...), 0o600))
		b.Run(fmt.Sprint(count, " files of one name"), func(b *testing.B) {
			for b.Loop() {
				var report Report
				testenv.Check(b, report.ReadFile(path))
				report.Locate(Checkout{FS: fstest.MapFS{}, Files: files, Dir: "."})
			}
		})
	}
}
