package store_test

import (
	"fmt"
	"log"
	"os"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
)

// This writes a project's builds and commits to a new dataset, and loads them again.
func Example() {
	folder, err := os.MkdirTemp("", "dataset")
	if err != nil {
		log.Fatal(err)
	}
	dataset := store.Dataset(folder)

	readme := &datasets.FileChange{Path: "README.md", Kind: datasets.Doc, Edit: datasets.Content, Added: 3}
	project := &datasets.Project{
		Name:    "acme/shop",
		Builds:  []datasets.Build{{ID: 1, Commit: "aaa", Branch: "main", Seconds: 60}},
		Commits: map[string]*datasets.Commit{"aaa": {ID: "aaa", Files: []*datasets.FileChange{readme}}},
	}
	if _, err := dataset.AddBuilds([]*datasets.Project{project}); err != nil {
		log.Fatal(err)
	}
	const minerVersion = 1
	if err := dataset.WriteCommits(project, minerVersion); err != nil {
		log.Fatal(err)
	}

	loaded, err := dataset.Load()
	if err != nil {
		log.Fatal(err)
	}
	build := loaded[0].Builds[0]
	file := loaded[0].Commits[build.Commit].Files[0]
	fmt.Printf("build %d of %s added %d lines to %s\n", build.ID, loaded[0].Name, file.Added, file.Path)

	os.RemoveAll(folder)
	// Output: build 1 of acme/shop added 3 lines to README.md
}
