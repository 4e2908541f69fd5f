package eval_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/models"
)

// newProject returns a history in which every other commit only edits the README, and every fifth build fails.
// Real projects come from [store.Dataset.Load].
func newProject(name string, builds int) *datasets.Project {
	project := &datasets.Project{Name: name, Commits: map[string]*datasets.Commit{}}
	for number := 1; number <= builds; number++ {
		file := &datasets.FileChange{Path: "cart.py", Kind: datasets.Source, Edit: datasets.Content}
		if number%2 == 0 {
			file = &datasets.FileChange{Path: "README.md", Kind: datasets.Doc, Edit: datasets.Content}
		}
		commit := &datasets.Commit{
			ID:      fmt.Sprint(number),
			Parents: []string{fmt.Sprint(number - 1)},
			Files:   []*datasets.FileChange{file},
		}
		project.Commits[commit.ID] = commit
		project.Builds = append(project.Builds, datasets.Build{
			ID:      int64(number),
			Commit:  commit.ID,
			Branch:  "main",
			Seconds: 60,
			Failed:  number%5 == 0,
		})
	}
	return project
}

// This measures the rules that skip changes to documents. They skip builds 2, 4, 8 and 10, and so miss the failure of
// build 10. Build 6 runs, because it carries the change of build 5, which failed.
func ExampleEvaluate() {
	bundle, err := models.Open(models.DefaultBundle)
	if err != nil {
		log.Fatal(err)
	}
	experiment := eval.Experiment{
		Projects: []*datasets.Project{newProject("shop", 10)},
		Settings: eval.Sweep(infer.GateAbdalkareem19),
	}
	result, err := eval.Evaluate(context.Background(), experiment, bundle, nil)
	if err != nil {
		log.Fatal(err)
	}

	metrics := result.Metrics()
	metrics.Model = models.DefaultBundle
	if err := metrics.WriteText(os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 10 builds, model default, without guards; medians over 1 projects
	// setting            saved  failures seen  test failures  first failures  p10 project  builds late  never found
	// abdalkareem19@0.5  40.0%  50.0%          -              50.0%           50.0%        -            1 of 1
}

// This trains cisave's own gate on two projects, decides the third with it, and so on in turn.
func ExampleCrossValidate() {
	experiment := eval.Experiment{
		Projects: []*datasets.Project{newProject("blog", 20), newProject("shop", 20), newProject("wiki", 20)},
		Settings: []infer.GateSetting{infer.AtRecall(0.99)},
	}
	result, err := eval.CrossValidate(context.Background(), experiment, 3, nil)
	if err != nil {
		log.Fatal(err)
	}

	metrics := result.Metrics()
	fmt.Println("folds:", len(metrics.Folds))
	fmt.Println("decided by a model that had seen them:", metrics.InSample)
	fmt.Println("failures seen:", metrics.Settings[0].ObservedBuildFailures.Percent())
	// Output:
	// folds: 3
	// decided by a model that had seen them: []
	// failures seen: 100.0%
}
