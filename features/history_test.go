package features

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/testenv"
)

func failureOnTopic(tests ...string) Run {
	run := Run{Line: "topic", Subject: "broken", Failed: true, OnlyTestsFailed: len(tests) > 0}
	for _, test := range tests {
		run.FailingTests = append(run.FailingTests, &datasets.TestFile{Path: test})
	}
	return run
}

func TestWhatClosesAFailure(t *testing.T) {
	partialPass := func(recovered ...string) Run {
		return Run{Line: "topic", Subject: "mended", Partial: true, Recovered: recovered}
	}
	for name, c := range map[string]struct {
		failure, later Run
		closes         bool
	}{
		"a full pass":                    {failureOnTopic(), Run{Line: "topic", Subject: "mended"}, true},
		"a pass of the failing tests":    {failureOnTopic("a", "b"), partialPass("a", "b"), true},
		"a pass of some of them":         {failureOnTopic("a", "b"), partialPass("a"), false},
		"tests, if something else broke": {failureOnTopic(), partialPass("a"), false},
		"a skip":                         {failureOnTopic(), Run{Line: "topic", Skipped: true}, false},
		"a pass on another line":         {failureOnTopic(), Run{Line: "main", Subject: "mended"}, false},
		"a pass of an older commit":      {failureOnTopic(), Run{Line: "topic", Subject: "older"}, false},
		"an imported pass":               {failureOnTopic(), Run{Line: "topic", Subject: "x", Imported: true}, false},
	} {
		var history History
		history.Observe(Run{Line: "topic", Subject: "older"})
		history.Observe(c.failure)
		history.Observe(c.later)
		if history.IsFailing("topic") == c.closes {
			t.Errorf("%s: failing is %t", name, history.IsFailing("topic"))
		}
	}
}

func TestOnlyAFullPassIsABase(t *testing.T) {
	var history History
	history.Observe(Run{Subject: "full", Line: "main"})
	history.Observe(Run{Subject: "failed", Line: "main", Failed: true})
	history.Observe(Run{Subject: "partial", Line: "main", Partial: true})
	history.Observe(Run{Subject: "skipped", Line: "main", Skipped: true})
	history.Observe(Run{Subject: "imported", Line: "main", Imported: true})
	history.Observe(Run{Subject: "proposed", Line: "pull request 1", OnPullRequest: true})
	ancestors := slices.Values([]string{"proposed", "imported", "skipped", "partial", "failed", "full"})

	if base, failures := history.NearestBase(ancestors, "main"); base.Subject != "full" || failures != 1 {
		t.Errorf("the base is %q, after %d failures", base.Subject, failures)
	}
	if base, _ := history.NearestBase(ancestors, "pull request 1"); base.Subject != "proposed" {
		t.Errorf("the pull request's own base is %q", base.Subject)
	}
}

func TestMissAccountsWorkedByHand(t *testing.T) {
	const fade = 1 - 1.0/2000
	withForecast := func(run Run, risk float64, skips bool) Run {
		run.Forecast = Forecast{Counts: true, Risk: risk, Skips: skips}
		return run
	}
	skip := withForecast(Run{Skipped: true}, 0.03, true)
	failure := withForecast(Run{Failed: true}, 0, false)
	partialFailure := withForecast(Run{Partial: true, Failed: true}, 0.05, false)
	failedAudit := withForecast(Run{Failed: true}, 0.02, false)
	for name, c := range map[string]struct {
		runs         []Run
		seen, missed float64
	}{
		"a skip costs its risk":               {[]Run{skip}, 0, 0.03},
		"a failure is seen, and then fades":   {[]Run{failure, withForecast(Run{}, 0, false)}, fade, 0},
		"so is one in a partial run":          {[]Run{partialFailure}, 1, 0},
		"the default branch buys nothing":     {[]Run{{Failed: true}}, 0, 0},
		"an observed skip that failed counts": {[]Run{withForecast(Run{Failed: true}, 0.2, true)}, 0, 1},
		"a failed audit raises earlier risks": {[]Run{skip, failedAudit}, 1, 0.03 * fade * 11 / 10.02},
		"a passed audit does not lower them":  {[]Run{skip, withForecast(Run{}, 0.02, false)}, 0, 0.03 * fade},
		"a negative risk is no credit":        {[]Run{withForecast(Run{Skipped: true}, -5, true)}, 0, 0},
	} {
		var history History
		for _, run := range c.runs {
			history.Observe(run)
		}
		got := history.Misses().Long
		if math.Abs(got.Seen-c.seen) > 1e-12 || math.Abs(got.Missed()-c.missed) > 1e-12 {
			t.Errorf("%s: seen %v and missed %v, want %v and %v", name, got.Seen, got.Missed(), c.seen, c.missed)
		}
	}
}

// randomRuns returns seeded runs that reach every part of a history.
func randomRuns(count int) []Run {
	random := rand.New(rand.NewPCG(1, 0))
	name := func(kind string, choices int) string { return fmt.Sprint(kind, random.IntN(choices)) }
	runs := make([]Run, count)
	for i := range runs {
		build := pushed(name("line", 3), name("commit", count), i, name("app/", 9)+".py="+name("", 3))
		run := Run{
			Subject: build.Tip.Commit,
			Line:    build.Line,
			Time:    time.Unix(int64(i)*secondsPerDay/3, 0).UTC(),
			Skipped: random.IntN(5) == 0,
			Partial: random.IntN(3) == 0,
			Stored:  []StoredRun{{ID: name("run", count), Follower: name("job", 2)}},
			Tree:    name("tree", 9),
			LeftOut: []string{name("left/Out", 4)},
			Changed: []string{build.Change.Files[0].Path},
		}
		run.Footprint = NewFootprint(build.Tip, build.Change)
		run.Forecast = Forecast{Counts: true, Risk: random.Float64() / 5, Skips: run.Skipped}
		for test := range 3 + i/4 {
			result := datasets.TestResult{Test: fmt.Sprint("shop/Cart", test), Seconds: random.Float64()}
			if random.IntN(30) == 0 {
				result.Failed = true
				run.Failed = true
				run.FailingTests = append(run.FailingTests, &datasets.TestFile{Path: result.Test})
			}
			run.Results = append(run.Results, result)
		}
		runs[i] = run
	}
	return runs
}

func observeAll(history *History, runs []Run) *History {
	for _, run := range runs {
		history.Observe(run)
	}
	return history
}

func expectSameHistory(t *testing.T, want, got *History) {
	t.Helper()
	if diff := cmp.Diff(want.state, got.state, cmpopts.EquateNaNs(), cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}

func TestADecodedHistoryGoesOnAsTheOriginalWould(t *testing.T) {
	runs := randomRuns(80)
	want := observeAll(&History{}, runs)
	for _, saved := range []int{0, 1, 40, 80} {
		encoded := testenv.Must(observeAll(&History{}, runs[:saved]).MarshalBinary())(t)
		decoded := &History{}
		testenv.Check(t, decoded.UnmarshalBinary(encoded))
		expectSameHistory(t, want, observeAll(decoded, runs[saved:]))
	}
}

func TestACloneIsIndependent(t *testing.T) {
	runs := randomRuns(80)
	original := observeAll(&History{}, runs[:40])
	clone := observeAll(original.Clone(), runs[40:])
	expectSameHistory(t, observeAll(&History{}, runs), clone)
	expectSameHistory(t, observeAll(&History{}, runs[:40]), original)
}

// encoding/gob would silently drop an unexported field, and a warm decision would then differ from a cold one.
func TestEveryFieldOfTheSnapshotIsExported(t *testing.T) {
	var check func(reflect.Type)
	check = func(of reflect.Type) {
		kind := of.Kind()
		switch {
		case of == reflect.TypeFor[time.Time]():
		case kind == reflect.Map:
			check(of.Key())
			check(of.Elem())
		case kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Array:
			check(of.Elem())
		case kind == reflect.Struct:
			for field := range of.Fields() {
				if !field.IsExported() {
					t.Errorf("%s.%s is not exported", of, field.Name)
				}
				check(field.Type)
			}
		}
	}
	check(reflect.TypeFor[snapshot]())
}
