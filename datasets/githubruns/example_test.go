package githubruns_test

import (
	"fmt"
	"log"

	"github.com/cisave/cisave/datasets/githubruns"
)

// The file has the runs of two workflows for one commit, which become one build.
func ExampleImporter() {
	var importer githubruns.Importer
	if err := importer.Read("testdata/runs.json"); err != nil {
		log.Fatal(err)
	}
	projects, summary := importer.Projects()

	build := projects[0].Builds[0]
	fmt.Println(projects[0].Name, summary.Workflows)
	fmt.Printf("%s: failed %t after %v s\n", build.Commit, build.Failed, build.Seconds)
	// Output:
	// acme/shop [Lint Tests]
	// aaa: failed true after 150 s
}
