package infer_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/testenv"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train"
)

// Every expected value in this file was worked by hand.

// step returns a model that gives one risk while a feature is zero or missing, and another above that.
func step(t *testing.T, feature string, low, high float64) models.Member {
	t.Helper()
	split := models.Split{Missing: models.MissingNaN, MissingLeft: true, Left: models.Leaf(0), Right: models.Leaf(1)}
	ensemble := &models.Ensemble{Features: []string{feature}, Average: true, Trees: []models.Tree{{Splits: []models.Split{split}, Leaves: []float64{low, high}}}}
	return models.Member{Model: testenv.Must(models.New(ensemble))(t), Threshold: (low + high) / 2}
}

// plainEngine gives a test a risk of 0.4 if it has ever failed, and otherwise 0.1. Its Machalica19 runs those that failed this week.
func plainEngine(t *testing.T) *infer.Engine {
	t.Helper()
	bundle := testenv.Must(models.Open(models.DefaultBundle))(t)
	bundle.TestRisk = step(t, "test_failures", 0.1, 0.4)
	bundle.Machalica19 = step(t, "failure_rate_7d", 0, 1)
	return testenv.Must(infer.NewEngine(bundle))(t)
}

var start = time.Date(2024, 3, 1, 9, 0, 0, 0, time.UTC)

// past is a build: its day, its tree, the letters of the tests that failed, and of those labelled false positives.
type past struct {
	day                  int
	tree, failed, excuse string
}

// world has tests named a, b, c and so on, which take the given seconds.
type world struct {
	seconds []float64
	history infer.History
	request infer.Request
}

func newWorld(seconds []float64, today int, builds ...past) *world {
	w := &world{seconds: seconds, request: infer.Request{Commit: "head", Line: "topic", Time: start.AddDate(0, 0, today).Add(time.Hour), Unmined: true}}
	for i := range seconds {
		w.request.Tests = append(w.request.Tests, &datasets.TestFile{Path: string(rune('a' + i))})
	}
	for _, build := range builds {
		o := infer.Observation{Line: "main", Time: start.AddDate(0, 0, build.day), Tree: build.tree, Action: infer.Run, Failed: build.failed != ""}
		for i, test := range w.request.Tests {
			failed := strings.Contains(build.failed, test.Path)
			o.Results = append(o.Results, datasets.TestResult{Test: test.Path, Seconds: seconds[i], Failed: failed, FalsePositive: strings.Contains(build.excuse, test.Path)})
			if failed {
				o.FailingTests = append(o.FailingTests, test)
			}
		}
		w.history.Observe(o)
	}
	return w
}

// expect takes the tests in order, with a bar before those that are left out.
func (w *world) expect(t *testing.T, policy infer.Policy, want string) {
	t.Helper()
	var run, leftOut string
	for _, test := range plainEngine(t).Decide(w.request, &w.history, policy).Tests {
		if test.Run {
			run += test.ID
		} else {
			leftOut += test.ID
		}
	}
	if got := strings.TrimSuffix(run+"|"+leftOut, "|"); got != want {
		t.Errorf("%s gives %s, want %s", policy.Tests, got, want)
	}
}

func using(technique infer.Technique) infer.Policy {
	return infer.Policy{Tests: infer.TestSetting{Technique: technique}}
}

func TestEricssonTechniques(t *testing.T) {
	seconds := []float64{10, 2, 4, 600, 1}
	builds := []past{{day: 0, failed: "ab"}, {day: 1, failed: "abe", excuse: "e"}, {day: 2, failed: "c"}, {day: 3, failed: "d"}, {day: 3}}

	// On day 3, d's failure of that morning is not yet known. Over three runs, Prio
	// is 2/30 for a, 2/6 for b and 1/12 for c. a and b always fail together, and b is quicker.
	w := newWorld(seconds, 3, builds...)
	for technique, want := range map[infer.Technique]string{
		infer.FreqSelect: "abc|de", infer.AssocFreqSelect: "bc|ade", infer.TheoSelect: "abc|de", infer.Prio: "bcade",
		infer.FreqSelectPrio: "bca|de", infer.AssocFreqSelectPrio: "bc|ade", infer.TheoSelectPrio: "bca|de",
	} {
		w.expect(t, using(technique), want)
	}

	// A day later it is. But running d costs 10, and skipping it 1/5 × 13.1 for each engineer.
	w = newWorld(seconds, 4, builds...)
	w.expect(t, using(infer.FreqSelect), "abcd|e")
	for engineers, want := range map[float64]string{3: "abc|de", 4: "abcd|e"} {
		w.expect(t, infer.Policy{Tests: infer.TestSetting{Technique: infer.TheoSelect, Team: features.Team{Engineers: engineers}}}, want)
	}

	// On the first day nothing is known, so everything runs.
	newWorld(seconds, 0, builds[0]).expect(t, using(infer.TheoSelect), "abcde")
}

func TestFalsePositivesCostAnInspection(t *testing.T) {
	// Each found a fault in one run of four: 13.1/4 to skip. Running b costs 30/4 more.
	w := newWorld([]float64{1, 1}, 9, past{day: 0, failed: "ab"}, past{day: 1, failed: "b", excuse: "b"}, past{day: 2}, past{day: 3})
	w.expect(t, using(infer.TheoSelect), "a|b")
}

func TestAPassOnTheSameTreeMakesAFalsePositive(t *testing.T) {
	// a fails and then passes on x, b passes and then fails on y, and c is mended by another tree.
	builds := []past{{day: 0, tree: "x", failed: "ac"}, {day: 1, tree: "x", failed: "c"}, {day: 1, tree: "y"}, {day: 1, tree: "y", failed: "b"}}
	newWorld([]float64{1, 1, 1}, 1, builds...).expect(t, using(infer.FreqSelect), "ac|b")
	newWorld([]float64{1, 1, 1}, 2, builds...).expect(t, using(infer.FreqSelect), "c|ab")
}

func TestAssociationsNeedAConfidenceAboveFourFifths(t *testing.T) {
	for want, failures := range map[string]string{"a|b": "ab ab ab ab ab a b", "ab": "ab ab ab ab a b"} {
		var builds []past
		for failed := range strings.FieldsSeq(failures) {
			builds = append(builds, past{failed: failed})
		}
		newWorld([]float64{1, 2}, 1, builds...).expect(t, using(infer.AssocFreqSelect), want)
	}
	newWorld([]float64{1, 2}, 1, past{failed: "ab"}).expect(t, using(infer.AssocFreqSelect), "ab")
}

func TestQueueTechniquesOrderByFailures(t *testing.T) {
	w := newWorld([]float64{1, 1, 9}, 0, past{failed: "bc"}, past{failed: "c"})
	for technique, want := range map[infer.Technique]string{infer.BatchedFIFO: "abc", infer.DynaQFocus: "abc", infer.GoogleTCP: "cba", infer.DynaQFocusFail: "cba"} {
		w.expect(t, using(technique), want)
	}
}

func TestHybridTestSkipNeedsAllThreeToAgree(t *testing.T) {
	// One engineer waits a day for a fix, so skipping costs 0.07 × 4.20 × 24 = $7.056.
	// Running costs $0.384 and $0.03 a minute, which is more from 13,344 s on.
	w := newWorld([]float64{14000, 14000, 13300, 13400}, 2, past{day: 0, failed: "b"}, past{day: 1})
	w.request.Unmined = false
	commit := &datasets.Commit{Commits: 1, Ancestry: &datasets.Ancestry{TeamSize: 1}, Files: []*datasets.FileChange{{Path: "a.py", Kind: datasets.Source, Edit: datasets.Content}}}
	commit.Reach = []datasets.Reach{{Test: w.request.Tests[0], Distance: 1}}
	w.request.Change = features.Fold(commit)

	// Gligoric15 keeps a, Machalica19 b, and Herzig15 c.
	w.expect(t, using(infer.Herzig15), "c|abd")
	w.expect(t, using(infer.HybridTestSkip), "abc|d")

	w.request.Impact = &infer.Impact{Tests: map[string]string{"d": "loads code by name"}}
	w.expect(t, using(infer.HybridTestSkip), "abcd")
	w.request.Impact = &infer.Impact{Unbounded: "a fixture changed"}
	w.expect(t, using(infer.HybridTestSkip), "abcd")
	w.request.Impact = nil
	commit.Ancestry.TeamSize = 2
	w.expect(t, using(infer.HybridTestSkip), "abcd")
}

func TestPartialBuildsAreEstimatedFromCases(t *testing.T) {
	reached := &datasets.TestFile{Path: "reached", Cases: 20}
	other := &datasets.TestFile{Path: "other", Cases: 40}
	project := &datasets.Project{Commits: map[string]*datasets.Commit{}}
	for i, id := range []string{"1", "2", "3"} {
		project.Commits[id] = &datasets.Commit{
			ID: id, Parents: []string{string(rune('0' + i))}, Commits: 1, Size: datasets.ProjectSize{TestFiles: 3, TestCases: 100},
			Files: []*datasets.FileChange{{Path: "a.py", Kind: datasets.Source, Edit: datasets.Content, New: datasets.Entry{Mode: 1, Blob: id}}},
			Reach: []datasets.Reach{{Test: reached, Distance: 1}}, Resolved: map[string]*datasets.TestFile{"other": other},
		}
		project.Builds = append(project.Builds, datasets.Build{Commit: id, Seconds: []float64{1000, 1100, 5}[i], Failed: i == 2, FailedTests: []string{"other"}})
	}
	// Two hours of one engineer pay for 408 s. An unreached file is 40% of the build before: 400 s, and then 440 s.
	got := plainEngine(t).Replay(project, []infer.Setting{{Technique: infer.HybridCISave}}, infer.Conditions{Team: features.Team{Engineers: 1, DelayHours: 2}})[0].Partial
	if len(got) != 1 || got[0] != (infer.PartialBuild{Build: 2, Share: 0.8, Missed: 1}) {
		t.Errorf("got %+v", got)
	}

	// The first build has no base. This engine's Machalica19 runs every test that reaches the change, which at 220 s is too short for Herzig15.
	for rules, leftOut := range map[infer.TestRules][2]int{infer.AllTestRules: {0, 2}, infer.ByGligoric15: {2, 2}, infer.ByMachalica19: {2, 2}, infer.ByHerzig15: {0, 2}} {
		want := []infer.RuledBuild{{Tests: 3}, {Tests: 3, LeftOut: leftOut[0]}, {Tests: 3, LeftOut: leftOut[1], Failing: 1, FailingLeftOut: 1}}
		if got := testenv.Must(infer.NewEngine(train.CautiousBundle()))(t).ReplayRules(project, rules, features.Team{Engineers: 1, DelayHours: 2}); !slices.Equal(got, want) {
			t.Errorf("%s: got %+v", rules, got)
		}
	}
}

func cut(kind infer.CutKind, value float64) infer.Policy {
	return infer.Policy{Tests: infer.TestSetting{Cut: infer.Cut{Kind: kind, Value: value}}}
}

func TestRiskPerSecondAndItsCuts(t *testing.T) {
	// Only c has failed. The risks a second are 0.1/8, 0.1/1, 0.4/5, 0.1/4 and 0.1/2; the risks add up to 0.8.
	seconds := []float64{8, 1, 5, 4, 2}
	w := newWorld(seconds, 1, past{failed: "c"}, past{})
	w.expect(t, infer.Policy{}, "bceda")
	w.expect(t, using(infer.CISaveRisk), "cabde")

	w.expect(t, cut(infer.ByTime, 8), "bce|da")
	w.expect(t, cut(infer.ByTime, 4), "be|cda")
	w.expect(t, cut(infer.ByTime, 0.5), "b|ceda")
	w.expect(t, cut(infer.ByPercent, 60), "bced|a")
	w.expect(t, cut(infer.ByPercent, 100), "bceda")

	// a holds an eighth of the risk, and d another.
	w.expect(t, cut(infer.ByRecall, 0.88), "bceda")
	w.expect(t, cut(infer.ByRecall, 0.87), "bced|a")
	w.expect(t, cut(infer.ByRecall, 0.74), "bce|da")
	w.expect(t, cut(infer.ByRecall, 0), "b|ceda")

	// The guard for recent failures is paid for first.
	guarded := cut(infer.ByTime, 4)
	guarded.Guarding = infer.Guards(true)
	w.expect(t, guarded, "c|beda")

	// While c is failing it stays, and the others' risk of 0.4 is all that counts.
	w = newWorld(seconds, 1, past{failed: "c"})
	w.expect(t, cut(infer.ByRecall, 0.87), "bceda")
	w.expect(t, cut(infer.ByRecall, 0), "bc|eda")

	// Without times, a percentage counts tests, and seconds cut nothing.
	w = newWorld([]float64{math.NaN(), math.NaN(), math.NaN(), math.NaN()}, 1, past{failed: "c"})
	w.expect(t, cut(infer.ByPercent, 50), "ca|bd")
	w.expect(t, cut(infer.ByTime, 1), "cabd")
}

func TestTestsThatBreakTogetherAllowADeeperCut(t *testing.T) {
	// Each test holds a quarter of the risk. Leaving one out misses a quarter of lone
	// failures; after three pairs, and with the three assumed, (1/4 + 1/16) / 2 = 0.156.
	seconds := []float64{1, 2, 3, 4}
	newWorld(seconds, 1, past{failed: "a"}, past{failed: "b"}, past{failed: "c"}, past{failed: "d"}, past{}).expect(t, cut(infer.ByRecall, 0.84), "abcd")
	pairs := newWorld(seconds, 1, past{failed: "ab"}, past{failed: "cd"}, past{failed: "ab"}, past{})
	pairs.expect(t, cut(infer.ByRecall, 0.84), "abc|d")
	pairs.expect(t, cut(infer.ByRecall, 0.85), "abcd")
}

func TestNoCutInDoubtOrOfATestThatNeverRan(t *testing.T) {
	w := newWorld([]float64{1, 2}, 1, past{})
	w.request.Tests = append(w.request.Tests, &datasets.TestFile{Path: "z"})
	w.expect(t, cut(infer.ByRecall, 0), "az|b")
	w.request.Unmined = false
	for _, policy := range []infer.Policy{cut(infer.ByRecall, 0), cut(infer.ByTime, 1), using(infer.FreqSelect)} {
		w.expect(t, policy, "abz")
	}
}

func TestOneSlowRunDoesNotPriceATestOut(t *testing.T) {
	w := newWorld([]float64{1, 2}, 1, past{})
	for _, want := range []string{"a|b", "b|a"} {
		w.history.Observe(infer.Observation{Action: infer.Run, Results: []datasets.TestResult{{Test: "a", Seconds: 900}}})
		w.expect(t, cut(infer.ByTime, 2), want)
	}
}

func TestABudgetPaysForWhatReallyRuns(t *testing.T) {
	// Go runs a package whole, so q's quick test costs 10 s. The command never runs n.
	w := newWorld(nil, 1)
	results := []datasets.TestResult{{Test: "q/a_test.go", Seconds: 1}, {Test: "q/b_test.go", Seconds: 9}, {Test: "r/a_test.go", Seconds: 3}}
	w.history.Observe(infer.Observation{Action: infer.Run, Results: results})
	for _, result := range append(results, datasets.TestResult{Test: "n"}) {
		w.request.Tests = append(w.request.Tests, &datasets.TestFile{Path: result.Test})
	}
	for seconds, want := range map[float64]string{4: "n r/a_test.go |q/a_test.go q/b_test.go ", 10: "q/a_test.go n q/b_test.go |r/a_test.go ", 0.1: "q/a_test.go n q/b_test.go |r/a_test.go "} {
		policy := cut(infer.ByTime, seconds)
		policy.Guarding = infer.Guards(true)
		w.expect(t, policy, strings.ReplaceAll(want, " ", ""))
	}
}
