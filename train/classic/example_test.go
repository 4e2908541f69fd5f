package classic_test

import (
	"fmt"

	"github.com/cisave/cisave/train/classic"
)

func ExampleLogistic() {
	// The one feature says whether the previous build failed, and the label whether this one did.
	var table classic.Table
	table.Add([]float64{0}, false, 900)
	table.Add([]float64{0}, true, 100)
	table.Add([]float64{1}, false, 300)
	table.Add([]float64{1}, true, 700)

	model := classic.Logistic(table, 1)
	fmt.Printf("after a pass: %.2f\n", model([]float64{0}))
	fmt.Printf("after a failure: %.2f\n", model([]float64{1}))
	// Output:
	// after a pass: 0.10
	// after a failure: 0.70
}
