package reports

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cisave/cisave/internal/testenv"
)

// readDocuments adds some texts to a report, each as a file of its own.
func readDocuments(t *testing.T, report *Report, documents ...string) *Report {
	t.Helper()
	for _, text := range documents {
		testenv.Check(t, report.read(strings.NewReader(text)))
	}
	return report
}

// parsed returns the report of a run that has passed.
func parsed(t *testing.T, text string) *Report {
	t.Helper()
	return readDocuments(t, &Report{RunPassed: true}, text)
}

// fixture returns the report in a file of testdata, as that of a run that has failed.
func fixture(t *testing.T, name string) *Report {
	t.Helper()
	report := &Report{}
	testenv.Check(t, report.ReadFile(filepath.Join("testdata", name)))
	return report
}

// located reads some documents, and finds their tests among some files.
func located(t *testing.T, report *Report, files map[string]string, documents ...string) *Report {
	t.Helper()
	readDocuments(t, report, documents...).Locate(checkoutOf(files, "."))
	return report
}

// checkoutOf returns a checkout at /repo, in which the runner has started in dir.
func checkoutOf(files map[string]string, dir string) Checkout {
	fsys := fstest.MapFS{}
	for name, content := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return Checkout{FS: fsys, Files: slices.Sorted(maps.Keys(files)), Root: "/repo", Dir: dir}
}

// expectResults compares a report with its tests, in order, and its build failures.
func expectResults(t *testing.T, report *Report, tests []Test, buildFailures ...string) {
	t.Helper()
	if diff := cmp.Diff(tests, report.Tests, cmpopts.IgnoreUnexported(Test{})); diff != "" {
		t.Errorf("tests (-want +got):\n%s", diff)
	}
	if !slices.Equal(report.BuildFailures, buildFailures) {
		t.Errorf("the build failures are %q, want %q", report.BuildFailures, buildFailures)
	}
}

func attemptsByID(report *Report) []string {
	var lines []string
	for _, test := range report.Tests {
		lines = append(lines, fmt.Sprint(test.ID, " ", test.Attempts))
	}
	return lines
}

// goEvents returns the output of `go test -json` for the package m/p. Each result has the form "ACTION TEST".
func goEvents(verdict string, results ...string) string {
	var text strings.Builder
	for _, result := range results {
		action, test, _ := strings.Cut(result, " ")
		fmt.Fprintf(&text, `{"Action":%q,"Package":"m/p","Test":%q}`+"\n", action, test)
	}
	return text.String() + fmt.Sprintf(`{"Action":%q,"Package":"m/p"}`, verdict)
}
