package compare_test

import (
	"fmt"

	"github.com/cisave/cisave/eval/compare"
)

func Example() {
	// These are the percentages of time that two techniques saved in the same eight projects.
	ours := []float64{31, 24, 40, 18, 27, 35, 22, 29}
	theirs := []float64{25, 21, 30, 19, 20, 30, 18, 21}

	resamples := compare.NewBootstrap(len(ours), 1)
	difference := resamples.Median(ours).Minus(resamples.Median(theirs))
	low, high := difference.Interval()
	fmt.Printf("the median is %v points higher (%v to %v)\n", difference[0], low, high)

	test := compare.Paired(ours, theirs)
	fmt.Printf("p = %.3f, effect = %.2f\n", test.P, test.Effect)
	// Output:
	// the median is 7 points higher (3 to 8)
	// p = 0.016, effect = 0.94
}
