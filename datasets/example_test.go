package datasets_test

import (
	"fmt"

	"github.com/cisave/cisave/datasets"
)

// A pipeline's jobs become one build for each commit, which failed if any of them did.
func ExampleMerger() {
	var merger datasets.Merger
	merger.Add("acme/shop", "lint", datasets.Build{ID: 1, Commit: "aaa", Branch: "main", Seconds: 20})
	merger.Add("acme/shop", "unit", datasets.Build{ID: 2, Commit: "aaa", Branch: "main", Seconds: 100, Failed: true})
	merger.Add("acme/shop", "lint", datasets.Build{ID: 3, Commit: "bbb", PullRequest: 7, Seconds: 25})

	for _, build := range merger.Projects()[0].Builds {
		fmt.Printf("%s on %s: failed %t after %v s\n", build.Commit, build.Line(), build.Failed, build.Seconds)
	}
	// Output:
	// aaa on main: failed true after 120 s
	// bbb on pull request 7: failed false after 25 s
}

// A test that passes when it is tried again has still failed, but is flaky.
func ExampleTestResult_With() {
	first := datasets.TestResult{Test: "tests/test_cart.py", Seconds: 2, Failed: true}
	retry := datasets.TestResult{Test: "tests/test_cart.py", Seconds: 1.5}

	result := first.With(retry)
	fmt.Println(result.Failed, result.Flaky, result.Seconds)
	// Output: true true 3.5
}
