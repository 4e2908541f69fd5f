package travistorrent_test

import (
	"fmt"
	"log"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/travistorrent"
)

// The table has four jobs of three builds, of which the last was canceled.
func ExampleImporter() {
	importer := travistorrent.NewImporter(datasets.DetectDateOrder)
	if err := importer.Read("testdata/jobs.csv"); err != nil {
		log.Fatal(err)
	}
	projects, summary := importer.Curate(travistorrent.Filters{})

	fmt.Printf("%s: %d rows, %d canceled\n", projects[0].Name, summary.Rows, summary.Canceled)
	for _, build := range projects[0].Builds {
		fmt.Printf("build %d: failed %t after %v s\n", build.ID, build.Failed, build.Seconds)
	}
	// Output:
	// acme/shop: 4 rows, 1 canceled
	// build 1: failed false after 60 s
	// build 2: failed true after 90 s
}
