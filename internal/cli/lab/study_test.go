package lab

import (
	"encoding/base64"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/eval/report"
	"github.com/cisave/cisave/internal/atomicfile"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/testenv"
)

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("trains many models")
	}
}

var (
	embeddedImage = regexp.MustCompile(`src="data:image/svg\+xml;base64,([^"]*)"`)
	outsideLink   = regexp.MustCompile(`(src|href)="[^#]|<script|<link|url\(|@import`)
)

// checkReport returns the page, once it is known to stand alone and to have each saved figure.
func checkReport(t *testing.T, dir string, figures ...string) string {
	t.Helper()
	page := html.UnescapeString(embeddedImage.ReplaceAllString(strings.ReplaceAll(readFile(t, dir, "report.html"), "&#43;", "+"), ""))
	if markup := embeddedImage.ReplaceAllString(strings.ReplaceAll(readFile(t, dir, "report.html"), "&#43;", "+"), ""); outsideLink.MatchString(markup) || strings.Contains(markup, "NaN") || strings.Contains(markup, "%!") {
		t.Errorf("the report reaches outside itself, or shows a fault:\n%s", markup)
	}
	for _, name := range figures {
		svg := readFile(t, dir, "figures", name+".svg")
		if err := xml.Unmarshal([]byte(svg), new(struct{})); err != nil || strings.Contains(svg, "NaN") || !strings.Contains(html.UnescapeString(readFile(t, dir, "report.html")), base64.StdEncoding.EncodeToString([]byte(svg))) {
			t.Errorf("%s is malformed (%v), or not in the report", name, err)
		}
	}
	return page
}

func TestStudyAnswersTogetherAsOneAtATime(t *testing.T) {
	skipIfShort(t)
	data, corpus := minedDataset(t, 5, 50)
	lab.OK(t, append([]string{"import", "tests", "--out", data}, corpus.Tests[:2]...)...)
	together := t.TempDir()
	apart := t.TempDir()
	text := lab.OK(t, "study", data, "--out", together, "--folds", "2", "--seed", "7").Stdout
	page := checkReport(t, together, "savings", "spread", "calibration", "gains", "test-order", "rq2", "rq4-f1", "rq6-gains", "rq8")
	for _, rq := range []int{6, 4, 1, 7, 2, 9, 3, 8, 5} {
		answer := clitest.Decode[struct {
			report.Provenance
			Finding string
			Tables  map[string][]map[string]json.RawMessage
		}](t, readFile(t, together, fmt.Sprintf("rq%d.json", rq)))
		if !strings.Contains(text, answer.Finding) || !strings.Contains(page, answer.Finding) || answer.Seed != 7 || answer.Fingerprint == "" {
			t.Errorf("RQ%d gives %q, from %+v", rq, answer.Finding, answer.Provenance)
		}
		again := strings.Fields(strings.NewReplacer("DATA", data, "DIR", apart).Replace(answer.Command))[1:]
		lab.OK(t, append(again, "--rq", fmt.Sprint(rq))...)
		for name, rows := range answer.Tables {
			file := readFile(t, together, name+".csv")
			if records := testenv.Must(csv.NewReader(strings.NewReader(file)).ReadAll())(t); len(rows) == 0 || len(records) != len(rows)+1 || len(records[0]) != len(rows[0])+1 {
				t.Errorf("%s has %d rows as JSON, and as CSV:\n%s", name, len(rows), file)
			}
			if isTimed := rq >= 8; !isTimed && file != readFile(t, apart, name+".csv") {
				t.Errorf("%s differs when its question is asked alone", name)
			}
		}
	}

	// Nothing is fitted twice, and what is damaged is made again.
	kept := testenv.Must(filepath.Glob(filepath.Join(apart, "cache", "*", "*")))(t)
	before := testenv.Must(os.Stat(kept[0]))(t)
	lab.OK(t, "study", data, "--out", apart, "--folds", "2", "--seed", "7")
	if !os.SameFile(before, testenv.Must(os.Stat(kept[0]))(t)) || len(testenv.Must(filepath.Glob(filepath.Join(apart, "cache", "*", "*")))(t)) != len(kept) {
		t.Error("asking again did some work again")
	}
	for _, path := range kept {
		testenv.Check(t, os.Truncate(path, testenv.Must(os.Stat(path))(t).Size()-6))
	}
	lab.OK(t, "study", data, "--out", apart, "--folds", "2", "--seed", "7", "--rq", "3")
	if readFile(t, apart, "rq3_curves.csv") != readFile(t, together, "rq3_curves.csv") {
		t.Error("a damaged cache changed the answer")
	}

	metrics := clitest.Decode[eval.Metrics](t, lab.OK(t, "eval", data, "--out", t.TempDir(), "--folds", "2", "--seed", "7", "--no-guards", "--technique", "cisave,hybridcisave,jin22", "--format", "json").Stdout)
	curves := readFile(t, together, "rq1_curves.csv")
	for _, s := range metrics.Settings {
		if row := fmt.Sprintf(",%s,%v,%v,", s.Setting, s.SavedDuration, s.ObservedBuildFailures); !strings.Contains(curves, row) {
			t.Fatalf("eval gives %s, and the study does not", row)
		}
	}
}

func TestStudyOfLittleData(t *testing.T) {
	skipIfShort(t)
	one, corpus := minedDataset(t, 1, 90)
	unmined, _ := importedDataset(t, 2, 20)
	onlyTests := t.TempDir()
	spotless := t.TempDir()
	lab.OK(t, "import", "tests", corpus.Tests[0], "--out", onlyTests)
	lab.OK(t, "import", "travistorrent", "--out", spotless, testenv.WriteFile(t, "b.csv", "tr_build_id,gh_project_name,tr_status,tr_duration\n1,a,passed,\n2,a,passed,\n"))
	for data, want := range map[string]string{one: "trained on the project's first 60 builds", unmined: "Mine the repositories first", onlyTests: "Ordering and cutting tests", spotless: "no build failed"} {
		out := t.TempDir()
		lab.OK(t, "study", data, "--out", out, "--drop", "herzig15", "--drop", "author,files")
		if page := checkReport(t, out, "savings"); !strings.Contains(page, want) || !strings.Contains(page, "cisave-without-author+files") {
			t.Errorf("the report lacks %q, or an ablation", want)
		}
		lab.OK(t, "eval", data, "--out", out)
		checkReport(t, out)
	}
	for want, flags := range map[string][]string{
		"1 to 9": {"--rq", "10"}, "no feature": {"--drop", "luck"}, "as a whole": {"--drop", "entropy"}, "leaves out": {"--drop", "line", "--rq", "1"}, "seconds": {"--overhead", "-1"},
	} {
		lab.Fails(t, cli.ExitUsage, want, append([]string{"study", one, "--out", t.TempDir()}, flags...)...)
	}
}

func TestReportKeepsNamesAsTextAndListsWhatWasMissed(t *testing.T) {
	const name = `=1+1<img src=x onerror=alert(1)>`
	data := t.TempDir()
	out := t.TempDir()
	table := "tr_build_id,gh_project_name,tr_status,tr_duration,git_branch,tr_log_tests_failed\n"
	for build, status := range []string{"passed", "failed", "passed", "passed"} {
		table += fmt.Sprintf("%d,%s,%s,10,@%s,-%[4]s\n", build+1, name, status, name)
	}
	lab.OK(t, "import", "travistorrent", testenv.WriteFile(t, "b.csv", table), "--out", data)
	lab.OK(t, "eval", data, "--out", out, "--no-guards", "--technique", "repeat_last", "--threshold", "1")
	page := checkReport(t, out, "savings", "over-time")
	if want := "repeat_last would have saved 75.0% of build time and seen 0.0% of failing builds, missing 1 of 1."; !strings.Contains(page, want) || !strings.Contains(page, "@"+name) || strings.Contains(readFile(t, out, "report.html"), "<img src=x") {
		t.Errorf("the report reads:\n%s", page)
	}
	missed := testenv.Must(csv.NewReader(strings.NewReader(readFile(t, out, "missed.csv"))).ReadAll())(t)
	if want := []string{"'" + name, "2", "", "'@" + name, "", "never", "'-" + name}; len(missed) != 2 || !slices.Equal(missed[1][:len(want)], want) {
		t.Errorf("got %q", missed)
	}
}

func TestDocumentedTechniqueNeedsOnlyItsFile(t *testing.T) {
	skipIfShort(t)
	code := regexp.MustCompile("(?s)```go\n(.*?)```").FindStringSubmatch(readFile(t, testenv.Root(), "docs", "adding-a-technique.md"))[1]
	overlay := filepath.Join(t.TempDir(), "overlay.json")
	testenv.Check(t, atomicfile.WriteBytes(overlay, fmt.Appendf(nil, `{"Replace": {"eval/rivals/small_changes.go": %q}}`, testenv.WriteFile(t, "added.go", code))))
	data, _ := minedDataset(t, 2, 40)
	dir := t.TempDir()
	cmd := exec.CommandContext(t.Context(), "go", "run", "-overlay", overlay, "./cmd/cisave-lab", "study", data, "--rq", "1", "--out", dir)
	cmd.Dir = testenv.Root()
	if out, err := cmd.CombinedOutput(); err != nil || !regexp.MustCompile(`small_changes@50,0\.[1-9]`).MatchString(readFile(t, dir, "rq1_curves.csv")) {
		t.Errorf("%v: %s", err, out)
	}
}
