package study_test

import (
	"context"
	"fmt"
	"log"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval/report"
	"github.com/cisave/cisave/eval/study"
)

// This asks the second question of a history that names no tests, and so leaves none to skip.
// Real projects come from [store.Dataset.Load], and [study.Findings.Write] saves the report.
func Example() {
	commits := map[string]*datasets.Commit{"a": {}, "b": {}, "c": {}}
	builds := []datasets.Build{
		{ID: 1, Commit: "a", Seconds: 60},
		{ID: 2, Commit: "b", Seconds: 60, Failed: true},
		{ID: 3, Commit: "c", Seconds: 60},
	}
	projects := []*datasets.Project{
		{Name: "blog", Builds: builds, Commits: commits},
		{Name: "shop", Builds: builds, Commits: commits},
	}

	work, err := study.New(study.Options{Questions: []int{2}, Folds: 2}, projects, nil)
	if err != nil {
		log.Fatal(err)
	}
	byFold, err := work.RunFolds(context.Background(), nil)
	if err != nil {
		log.Fatal(err)
	}

	for _, answer := range work.Answer(byFold, report.Provenance{}).Answers {
		fmt.Println(answer.Title)
		fmt.Println(answer.Finding)
	}
	// Output:
	// RQ2. What does skipping tests add to skipping builds?
	// For hybridcisave, partial builds add an estimated 0 points to the saving at most.
}

func ExampleParseAblation() {
	ablation, err := study.ParseAblation("Herzig15, author")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(ablation.Name, "also drops the rule", ablation.Rules)
	// Output: author+herzig15 also drops the rule herzig15
}
