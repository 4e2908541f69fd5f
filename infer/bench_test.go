package infer_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/internal/enginetest"
)

func sourceEdit(path string) *datasets.FileChange {
	return &datasets.FileChange{Path: path, Kind: datasets.Source, Edit: datasets.Content, Added: 9}
}

// commitReachedBy returns a commit to ten files, which the given number of tests reach.
func commitReachedBy(tests int) *datasets.Commit {
	commit := &datasets.Commit{
		Commits:  1,
		Terms:    []string{"fix", "the", "cart"},
		Ancestry: &datasets.Ancestry{ProjectDays: 900, FileChanges: 12},
	}
	for i := range 10 {
		commit.Files = append(commit.Files, sourceEdit(fmt.Sprintf("core/src/main/java/shop/Cart%d.java", i)))
	}
	for i := range tests {
		path := fmt.Sprintf("core/src/test/java/shop/part%04d/CartItemTest.java", i)
		test := &datasets.TestFile{Path: path, Cases: i % 40}
		commit.Reach = append(commit.Reach, datasets.Reach{Test: test, Distance: 1 + i%5})
	}
	return commit
}

// BenchmarkGate times everything between a mined commit and its risk, with the embedded bundle.
// Machalica19's threshold is put out of reach, so that no test ends the scoring early. That is the worst case.
func BenchmarkGate(b *testing.B) {
	bundle := enginetest.DefaultBundle(b)
	bundle.Machalica19.Threshold = 1
	engine := enginetest.Of(b, bundle)
	for _, tests := range []int{0, 1000} {
		commit := commitReachedBy(tests)
		for _, gate := range []infer.Gate{infer.GateCISave, infer.GateHybridCISave} {
			policy := infer.Policy{Gate: infer.GateSetting{Gate: gate}, Guards: infer.Guards(true)}
			b.Run(fmt.Sprint(gate, "/tests=", tests), func(b *testing.B) {
				for b.Loop() {
					request := infer.Request{Change: features.Fold(commit)}
					infer.Decide(engine.Situation(request, &features.History{}), policy)
				}
			})
		}
	}
}

// largeSuite has 10,000 tests, a history of 50 runs, and a change to 20 files that a tenth of the tests reach.
func largeSuite() (infer.Request, *features.History) {
	commit := &datasets.Commit{ID: "head", Commits: 1, Ancestry: &datasets.Ancestry{}}
	request := infer.Request{Commit: "head", Line: "main", Time: time.Unix(1e9, 0), Commits: []*datasets.Commit{commit}}
	nouns := []string{"Cart", "Order", "Invoice", "User", "Stock", "Price", "Tax"}
	for i := range 10_000 {
		name := fmt.Sprintf("java/shop/part%03d/%s%sItem%02d", i/50, nouns[i%7], nouns[i/7%7], i%50)
		file := "core/src/test/" + name + "Test.java"
		request.Tests = append(request.Tests, datasets.TestID{File: file})
		if i%10 == 0 {
			commit.Reach = append(commit.Reach, datasets.Reach{Test: &datasets.TestFile{Path: file}, Distance: 1 + i%7})
		}
		if i%500 == 0 {
			commit.Files = append(commit.Files, sourceEdit("core/src/main/"+name+".java"))
		}
	}
	request.Change = features.Fold(commit)

	history := &features.History{}
	for n := range 50 {
		changed := []string{commit.Files[n%20].Path}
		run := features.Run{Subject: fmt.Sprint(n), Line: "main", Time: request.Time, Changed: changed}
		for i, test := range request.Tests {
			result := datasets.TestResult{Test: test.File, Seconds: float64(i%97) / 10, Failed: (i+n*31)%2003 == 0}
			run.Results = append(run.Results, result)
		}
		history.Observe(run)
	}
	return request, history
}

// BenchmarkOrder times a whole decision and its plan, gate included, for a large suite.
func BenchmarkOrder(b *testing.B) {
	engine := enginetest.Default(b)
	request, history := largeSuite()
	for _, policy := range []infer.Policy{cut(infer.ByRecall, 0.95), using(infer.StrategyAssocFreqSelectPrio)} {
		policy.Gate = infer.AtRecall(1)
		b.Run(policy.Tests.String(), func(b *testing.B) {
			for b.Loop() {
				infer.Decide(engine.Situation(request, history), policy).Plan()
			}
		})
	}
}
