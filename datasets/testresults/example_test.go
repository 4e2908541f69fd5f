package testresults_test

import (
	"fmt"
	"log"

	"github.com/cisave/cisave/datasets/layout"
	"github.com/cisave/cisave/datasets/testresults"
)

// The table has the columns job, test, outcome and ms, and its outcomes are green and red.
func ExampleImporter() {
	own := layout.Layout{Passed: []string{"green"}, Failed: []string{"red"}, Unit: layout.InMilliseconds}
	for _, pair := range []string{"build=job", "seconds=ms"} {
		if err := own.Map(pair, testresults.Fields); err != nil {
			log.Fatal(err)
		}
	}

	importer := testresults.Importer{Layout: own, Summary: &testresults.Summary{}}
	if err := importer.Read("testdata/export.csv"); err != nil {
		log.Fatal(err)
	}
	builds, err := importer.Builds(nil)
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
