package lab

import (
	"encoding/base64"
	"encoding/csv"
	"encoding/xml"
	"fmt"
	"html"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/testenv"
)

func readCSV(t *testing.T, dir, name string) [][]string {
	t.Helper()
	return testenv.Must(csv.NewReader(strings.NewReader(readFile(t, dir, name))).ReadAll())(t)
}

// testsEvaluation is what `eval` wrote of a dataset with per-test results.
type testsEvaluation struct {
	metrics eval.Metrics
	orders  string
	// strategies lists those in orders.csv, each once.
	strategies []string
}

func evaluateTests(t *testing.T, data string, flags ...string) testsEvaluation {
	t.Helper()
	out := t.TempDir()
	lab.OK(t, append([]string{"eval", data, "--out", out, "--no-guards", "--folds", "3"}, flags...)...)

	written := testsEvaluation{
		metrics: clitest.Decode[eval.Metrics](t, readFile(t, out, "metrics.json")),
		orders:  readFile(t, out, "orders.csv"),
	}
	const strategyColumn = 2
	for _, row := range readCSV(t, out, "orders.csv")[1:] {
		if !slices.Contains(written.strategies, row[strategyColumn]) {
			written.strategies = append(written.strategies, row[strategyColumn])
		}
	}
	return written
}

func TestEvalOfTests(t *testing.T) {
	data, corpus := minedDataset(t, 3, 50)
	importTestResults(t, data, corpus.Tests...)

	all := evaluateTests(t, data, "--threshold", "0.1")
	if len(all.strategies) != len(infer.Strategies())+1 { // HybridCISave with its gate is the one more.
		t.Errorf("the strategies are %v", all.strategies)
	}
	if len(all.metrics.InSample) > 0 {
		t.Errorf("%v are in the training data", all.metrics.InSample)
	}
	afterOwnGate := all.metrics.Settings[len(eval.Sweep(infer.GateCISave))]
	if afterOwnGate.Partial == nil {
		t.Errorf("%s has no estimate of partial builds", afterOwnGate.Setting)
	}
	if got := len(all.metrics.Tests.Queues); got != 4 {
		t.Errorf("%d queues were simulated", got)
	}
	if testing.Short() { // The rest repeats the same concurrent work.
		return
	}

	t.Run("one thread", func(t *testing.T) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
		if evaluateTests(t, data, "--threshold", "0.1").orders != all.orders {
			t.Error("one thread gives other orders")
		}
	})

	t.Run("cuts", func(t *testing.T) {
		cut := evaluateTests(t, data, "--technique", "cisave", "--recall", "0.5", "--time", "1m", "--percent", "25")
		if !slices.Equal(cut.strategies, []string{"cisave@0.5", "cisave@25%", "cisave@60s"}) {
			t.Errorf("the strategies are %v", cut.strategies)
		}
		if len(cut.metrics.Settings) != 1 || cut.metrics.Settings[0].Setting != "cisave@0.5" {
			t.Errorf("the settings for whole builds are %+v", cut.metrics.Settings)
		}
		if got := cut.metrics.Tests.Settings[1].SavedTime; got < 0.6 {
			t.Errorf("a cut to 25%% saves %s", got.Percent())
		}
	})

	t.Run("revealing skipped results", func(t *testing.T) {
		hidden := evaluateTests(t, data, "--technique", "freqselect").metrics.Tests
		revealed := evaluateTests(t, data, "--technique", "freqselect", "--reveal-skipped").metrics.Tests
		if !revealed.SkippedResultsRevealed || revealed.Settings[0].TestRecall <= hidden.Settings[0].TestRecall {
			t.Error("FreqSelect must catch less unless it is shown the results that it skipped")
		}
	})
}

func TestEvalRefusesFlagsBeforeItReadsData(t *testing.T) {
	for want, flags := range map[string]string{
		"--percent is 0":           "--percent 0",
		"no length of time":        "--time soon",
		"--batch":                  "--batch 0",
		"leaves out":               "--technique prio --recall 0.9",
		"--technique names none":   "--technique gligoric15 --threshold 0.1",
		"must be positive numbers": "--engineers NaN",
		"at least 2":               "--folds 1",
	} {
		args := append([]string{"eval", "no-data", "--out", t.TempDir()}, strings.Fields(flags)...)
		lab.Fails(t, cli.ExitUsage, want, args...)
	}
}

var (
	// The template escapes the plus signs in an image's address.
	embeddedImage = regexp.MustCompile(`src="data:image/svg(\+|&#43;)xml;base64,[^"]*"`)
	outsideLink   = regexp.MustCompile(`(src|href)="[^#]|<script|<link|url\(|@import`)
)

// checkReport checks that a report needs no other file, shows no fault, and has each of the saved figures.
// It returns the page without its images, and unescaped.
func checkReport(t *testing.T, dir string, figures ...string) string {
	t.Helper()
	whole := readFile(t, dir, "report.html")
	markup := embeddedImage.ReplaceAllString(whole, "")
	if outsideLink.MatchString(markup) {
		t.Errorf("the report reaches outside itself:\n%s", markup)
	}
	if strings.Contains(markup, "NaN") || strings.Contains(markup, "%!") {
		t.Errorf("the report shows a fault in formatting:\n%s", markup)
	}

	for _, name := range figures {
		svg := readFile(t, dir, "figures", name+".svg")
		if err := xml.Unmarshal([]byte(svg), new(struct{})); err != nil || strings.Contains(svg, "NaN") {
			t.Errorf("%s has NaN in it, or is malformed: %v", name, err)
		}
		if !strings.Contains(html.UnescapeString(whole), base64.StdEncoding.EncodeToString([]byte(svg))) {
			t.Errorf("%s is not in the report", name)
		}
	}
	return html.UnescapeString(markup)
}

func TestReportKeepsNamesAsTextAndListsWhatWasMissed(t *testing.T) {
	const name = `=1+1<img src=x onerror=alert(1)>`
	table := "tr_build_id,gh_project_name,tr_status,tr_duration,git_branch,tr_log_tests_failed\n"
	for i, status := range []string{"passed", "failed", "passed", "passed"} {
		table += fmt.Sprintf("%d,%s,%s,10,@%s,-%s\n", i+1, name, status, name, name)
	}
	data := t.TempDir()
	out := t.TempDir()
	lab.OK(t, "import", "travistorrent", testenv.WriteFile(t, "b.csv", table), "--out", data)
	lab.OK(t, "eval", data, "--out", out, "--no-guards", "--technique", "repeat_last", "--threshold", "1")

	page := checkReport(t, out, "savings", "over-time")
	const answer = "repeat_last would have saved 75.0% of build time and seen 0.0% of failing builds, missing 1 of 1."
	if !strings.Contains(page, answer) || !strings.Contains(page, "@"+name) {
		t.Errorf("the report lacks its answer or the branch:\n%s", page)
	}
	if strings.Contains(readFile(t, out, "report.html"), "<img src=x") {
		t.Error("a name became markup")
	}

	missed := readCSV(t, out, "missed.csv")
	wantRow := []string{"'" + name, "2", "", "'@" + name, "", "never", "'-" + name}
	if len(missed) != 2 || !slices.Equal(missed[1][:len(wantRow)], wantRow) {
		t.Errorf("missed.csv has %q", missed)
	}
}
