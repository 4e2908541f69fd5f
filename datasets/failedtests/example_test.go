package failedtests_test

import (
	"fmt"
	"log"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/failedtests"
)

// The table names a test for each of two builds, but only the second build failed.
func ExampleRead() {
	project := &datasets.Project{Name: "acme/shop", Builds: []datasets.Build{{ID: 1}, {ID: 2, Failed: true}}}

	var summary failedtests.Summary
	tests, err := failedtests.Read("testdata/acme+shop.csv", project, &summary)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("kept %+v and dropped %d\n", tests, summary.OnPassedBuilds)
	// Output: kept [{Project:acme/shop Build:2 Test:CartTest}] and dropped 1
}
