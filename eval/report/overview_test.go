package report

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
)

// resultOf gives each named project five builds of a minute each. The second and the third fail. The second is skipped,
// and so is the last. The first is in doubt, so it has no risk.
func resultOf(names ...string) *eval.Result {
	setting := infer.AtRecall(0.9)
	result := &eval.Result{}
	result.Settings = []infer.GateSetting{setting}
	result.Watched = result.Settings
	for _, name := range names {
		project := &datasets.Project{Name: name, Builds: []datasets.Build{
			{ID: 1, Branch: "main", Seconds: 60},
			{ID: 2, Branch: "main", Seconds: 60, Failed: true, Commit: "0123456789a", FailedTests: []string{"a", "b"}},
			{ID: 3, Branch: "main", Seconds: 60, Failed: true},
			{ID: 4, Branch: "main", Seconds: 60},
			{ID: 5, Branch: "main", Seconds: 60},
		}}
		replayed := replay.Result{
			Skipped: []bool{false, true, false, false, true},
			Excused: make([]bool, 5),
			Risks:   []float32{float32(math.NaN()), 0.25, 0.75, 0.75, 0.125},
		}
		result.Projects = append(result.Projects, project)
		result.Folds = append(result.Folds, 0)
		result.ProjectResults = append(result.ProjectResults, eval.ProjectResult{Builds: []replay.Result{replayed}})
	}
	return result
}

func overviewOf(result *eval.Result, extra ...Section) Page {
	return Overview(result, result.Metrics(), 0.9, extra...)
}

func sectionOf(t *testing.T, page Page, id string) Section {
	t.Helper()
	i := slices.IndexFunc(page.Sections, func(section Section) bool { return section.ID == id })
	if i < 0 {
		t.Fatalf("the page has no section %q", id)
	}
	return page.Sections[i]
}

func TestOverviewOpensWithTheAnswer(t *testing.T) {
	const start = "At a recall of 0.9, cisave would have saved 40.0% of "
	const wantOfOne = start + "build time and seen 50.0% of failing builds, missing 1 of 2."
	if got := overviewOf(resultOf("shop")).Answer; got != wantOfOne {
		t.Errorf("of one project, it says: %s", got)
	}
	const wantOfTwo = start + "the median project's build time and seen 50.0% of its failing builds, " +
		"missing 2 of 4 in all."
	if got := overviewOf(resultOf("blog", "shop")).Answer; got != wantOfTwo {
		t.Errorf("of two projects, it says: %s", got)
	}
}

func TestExtraSectionsGoBeforeTheLongTables(t *testing.T) {
	var ids []string
	for _, section := range overviewOf(resultOf("shop"), Section{ID: "rq1"}).Sections {
		ids = append(ids, section.ID)
	}
	if got := strings.Join(ids, " "); got != "savings spread calibration gains rq1 projects missed" {
		t.Errorf("the sections are: %s", got)
	}
}

func TestOverviewWarnsOfWhatMisleads(t *testing.T) {
	result := resultOf("blog", "shop")
	result.ProjectResults[0].Flattered = []string{"cisave"}
	result.RevealSkipped = true
	warnings := strings.Join(overviewOf(result).Warnings, "\n")
	wanted := []string{"cisave flatter: a model was trained on 1 of", "skipped tests were learnt from", "Only 0 builds"}
	for _, want := range wanted {
		if !strings.Contains(warnings, want) {
			t.Errorf("no warning says %q:\n%s", want, warnings)
		}
	}
}

func TestOverviewListsEachMissedFailure(t *testing.T) {
	table := sectionOf(t, overviewOf(resultOf("shop")), "missed").Tables[0]
	const want = "project,build,date,line,commit,found,failed_tests,run\n" +
		"shop,2,,main,0123456789,1 later,a and 1 more,run-1\n"
	if got := csvOf(t, table); got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}

func TestChartsOfRisks(t *testing.T) {
	page := overviewOf(resultOf("shop"))

	// The group without a failure is drawn at the end of the logarithmic axis.
	wantCalibration := []Point{{X: 0.125, Y: 0.002}, {X: 0.25, Y: 1}, {X: 0.75, Y: 0.5}}
	calibration := sectionOf(t, page, "calibration").Charts[0].Series[0].Points
	if diff := cmp.Diff(wantCalibration, calibration); diff != "" {
		t.Error(diff)
	}

	// The two riskiest builds tie, and one of them fails.
	wantGains := []Series{
		{Name: "cisave", Points: []Point{{X: 0, Y: 0}, {X: 0.5, Y: 0.5}, {X: 0.75, Y: 1}, {X: 1, Y: 1}}},
		{Name: "hindsight", Style: DashedLine, Points: []Point{{X: 0, Y: 0}, {X: 0.5, Y: 1}, {X: 1, Y: 1}}},
	}
	if diff := cmp.Diff(wantGains, sectionOf(t, page, "gains").Charts[0].Series); diff != "" {
		t.Error(diff)
	}
}

func TestFeaturedTestPolicy(t *testing.T) {
	policy := func(strategy infer.Strategy, cut infer.Cut) eval.TestPolicy {
		return eval.TestPolicy{TestSetting: infer.TestSetting{Strategy: strategy, Cut: cut}}
	}
	// Each is featured only if those after it are missing.
	policies := []eval.TestPolicy{
		policy(infer.StrategyPrio, infer.Cut{}),
		policy(infer.StrategyFreqSelect, infer.Cut{}),
		policy(infer.StrategyCISave, infer.Cut{Kind: infer.ByRecall, Value: 0.5}),
		policy(infer.StrategyCISave, infer.Cut{Kind: infer.ByRecall, Value: 0.99}),
	}
	for want := range policies {
		if got := eval.FeaturedTestPolicy(policies[:want+1], 0.95); got != want {
			t.Errorf("of the first %d policies, number %d is featured", want+1, got)
		}
	}
}
