package infer_test

import (
	"fmt"
	"log"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/models"
)

// This decides a change to one source file, which only one of two tests uses.
func ExampleDecide() {
	bundle, err := models.Open(models.DefaultBundle)
	if err != nil {
		log.Fatal(err)
	}
	engine, err := infer.NewEngine(bundle)
	if err != nil {
		log.Fatal(err)
	}

	history := &features.History{}
	history.Observe(features.Run{Subject: "base", Line: "main"})

	edit := &datasets.FileChange{Path: "cart.py", Kind: datasets.Source, Edit: datasets.Content, UsedByTest: true}
	request := infer.Request{
		Commit: "head",
		Line:   "topic",
		Change: features.Fold(&datasets.Commit{Files: []*datasets.FileChange{edit}}),
		Tests:  []datasets.TestID{{File: "test_cart.py"}, {File: "test_user.py"}},
		Impact: &infer.Impact{Observed: true, Tests: map[string]string{"test_cart.py": "enters cart.py"}},
	}

	plan := infer.Decide(engine.Situation(request, history), infer.Policy{Guards: infer.Guards(true)}).Plan()
	fmt.Println(plan.Action)
	for _, test := range plan.Tests {
		fmt.Printf("%s: runs=%t, %s\n", test.File, test.Run, test.Reason)
	}
	// Output:
	// partial
	// test_cart.py: runs=true, enters cart.py
	// test_user.py: runs=false, has no link to the change
}
