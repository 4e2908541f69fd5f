package train_test

import (
	"fmt"
	"log"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/train"
)

// syntheticProject has a change to a document, which passes, before each change to code, which fails.
// Real projects come from the package datasets/store.
func syntheticProject(name string) *datasets.Project {
	project := &datasets.Project{Name: name, Commits: map[string]*datasets.Commit{}}
	add := func(id, parent, line string, file *datasets.FileChange, failed bool) {
		file.Edit = datasets.Content
		file.New = datasets.Entry{Mode: 0o100644, Blob: id}
		project.Commits[id] = &datasets.Commit{ID: id, Parents: []string{parent}, Files: []*datasets.FileChange{file}}
		project.Builds = append(project.Builds, datasets.Build{Commit: id, Branch: line, Failed: failed})
	}
	for i := range 100 {
		document := fmt.Sprint("document ", i)
		code := fmt.Sprint("code ", i)
		previous := fmt.Sprint("document ", i-1)
		add(document, previous, "main", &datasets.FileChange{Path: "NEWS", Kind: datasets.Doc}, false)
		add(code, document, code, &datasets.FileChange{Path: "app.py", Kind: datasets.Source, Added: 50}, true)
	}
	return project
}

// This trains a gate on two projects, and tries it on a third.
func ExampleCorpus_Fit() {
	projects := []*datasets.Project{syntheticProject("a"), syntheticProject("b")}
	pretrained := train.PretrainedOf(train.CautiousBundle())
	bundle, err := train.NewCorpus(projects, pretrained, 1).Fit(train.Parts{Gate: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("trained on", bundle.Gate.Training.Projects)

	engine, err := infer.NewEngine(bundle)
	if err != nil {
		log.Fatal(err)
	}
	settings := []infer.GateSetting{{Gate: infer.GateCISave, Threshold: 0.5}}
	results := replay.Builds(engine, syntheticProject("c"), settings, replay.Conditions{})
	fmt.Println("skipped:", results[0].Skipped[:6])
	// Output:
	// trained on [a b]
	// skipped: [false false true false true false]
}
