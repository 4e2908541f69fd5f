package evolve_test

import (
	"fmt"

	"github.com/cisave/cisave/train/evolve"
)

func ExampleFit() {
	// The authors of these commits skipped CI when they changed documents and no source file.
	columns := []string{"source_files", "documents"}
	commits := [][]float64{{0, 1}, {0, 3}, {0, 0}, {2, 1}, {1, 0}, {4, 2}}
	skipped := []bool{true, true, false, false, false, false}

	rule := evolve.Fit(columns, commits, skipped, 1)
	fmt.Println("two documents:", rule.Holds(columns, []float64{0, 2}))
	fmt.Println("two documents and three source files:", rule.Holds(columns, []float64{3, 2}))
	// Output:
	// two documents: true
	// two documents and three source files: false
}
