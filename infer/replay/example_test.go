package replay_test

import (
	"fmt"
	"log"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/models"
)

// This replays three builds under the rules that skip changes to documents. The first build has no base, so it runs.
func ExampleBuilds() {
	bundle, err := models.Open(models.DefaultBundle)
	if err != nil {
		log.Fatal(err)
	}
	engine, err := infer.NewEngine(bundle)
	if err != nil {
		log.Fatal(err)
	}

	project := &datasets.Project{Commits: map[string]*datasets.Commit{}}
	for i, file := range []*datasets.FileChange{
		{Path: "cart.py", Kind: datasets.Source, Edit: datasets.Content},
		{Path: "README.md", Kind: datasets.Doc, Edit: datasets.Content},
		{Path: "tax.py", Kind: datasets.Source, Edit: datasets.Content},
	} {
		id := fmt.Sprint(i + 1)
		parents := []string{fmt.Sprint(i)}
		project.Commits[id] = &datasets.Commit{ID: id, Parents: parents, Files: []*datasets.FileChange{file}}
		project.Builds = append(project.Builds, datasets.Build{Commit: id, Branch: "main"})
	}

	settings := []infer.GateSetting{{Gate: infer.GateAbdalkareem19, Threshold: infer.VoteThreshold}}
	results := replay.Builds(engine, project, settings, replay.Conditions{})
	fmt.Println("skipped:", results[0].Skipped)
	// Output: skipped: [false true false]
}
