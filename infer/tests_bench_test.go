package infer_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/testenv"
	"github.com/cisave/cisave/models"
)

// BenchmarkOrder times all of Decide, gate included, for 10,000 tests with a
// history of 50 runs and a change to 20 files that reaches a tenth of them.
func BenchmarkOrder(b *testing.B) {
	engine := testenv.Must(infer.NewEngine(testenv.Must(models.Open(models.DefaultBundle))(b)))(b)
	commit := &datasets.Commit{ID: "head", Commits: 1, Ancestry: &datasets.Ancestry{}}
	request := infer.Request{Commit: "head", Line: "main", Time: time.Unix(1e9, 0), Commits: []*datasets.Commit{commit}}
	history := &infer.History{}
	nouns := []string{"Cart", "Order", "Invoice", "User", "Stock", "Price", "Tax"}
	for i := range 10_000 {
		name := fmt.Sprintf("java/shop/part%03d/%s%sItem%02d", i/50, nouns[i%7], nouns[i/7%7], i%50)
		request.Tests = append(request.Tests, &datasets.TestFile{Path: "core/src/test/" + name + "Test.java"})
		if i%10 == 0 {
			commit.Reach = append(commit.Reach, datasets.Reach{Test: request.Tests[i], Distance: 1 + i%7})
		}
		if i%500 == 0 {
			commit.Files = append(commit.Files, &datasets.FileChange{Path: "core/src/main/" + name + ".java", Kind: datasets.Source, Edit: datasets.Content})
		}
	}
	for run := range 50 {
		o := infer.Observation{Subject: fmt.Sprint(run), Line: "main", Time: request.Time, Action: infer.Run, Changed: []string{commit.Files[run%20].Path}}
		for i, test := range request.Tests {
			o.Results = append(o.Results, datasets.TestResult{Test: test.Path, Seconds: float64(i%97) / 10, Failed: (i+run*31)%2003 == 0})
		}
		history.Observe(o)
	}
	request.Change = features.Fold(commit)
	for _, setting := range []infer.TestSetting{{Cut: infer.Cut{Kind: infer.ByRecall, Value: 0.95}}, {Technique: infer.AssocFreqSelectPrio}} {
		b.Run(setting.String(), func(b *testing.B) {
			for b.Loop() {
				engine.Decide(request, history, infer.Policy{Setting: infer.AtRecall(1), Tests: setting})
			}
		})
	}
}
