package testresults_test

import (
	"fmt"
	"log"

	"github.com/cisave/cisave/datasets/testresults"
)

// The table has the columns job, test, outcome and ms, and its outcomes are green and red.
func ExampleImporter() {
	layout := testresults.Layout{Passed: []string{"green"}, Failed: []string{"red"}, Unit: testresults.InMilliseconds}
	for _, pair := range []string{"build=job", "seconds=ms"} {
		if err := layout.Map(pair); err != nil {
			log.Fatal(err)
		}
	}

	importer := testresults.Importer{Layout: layout, Summary: &testresults.Summary{}}
	if err := importer.Read("testdata/export.csv"); err != nil {
		log.Fatal(err)
	}
	builds, err := importer.Builds()
	if err != nil {
		log.Fatal(err)
	}

	for _, result := range builds[0].Tests {
		fmt.Printf("%s: %v s, flaky %t\n", result.Test, result.Seconds, result.Flaky)
	}
	// Output:
	// CartTest: 1.5 s, flaky false
	// OrderTest: 0.5 s, flaky true
}
