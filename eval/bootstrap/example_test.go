package bootstrap_test

import (
	"fmt"

	"github.com/cisave/cisave/eval/bootstrap"
)

func Example() {
	minutes := []float64{12, 9, 15, 11, 30, 8, 14, 10}
	means := bootstrap.Repeat(1, func(sampler bootstrap.Sampler) float64 {
		sum := 0.0
		for i := range sampler.Indices(len(minutes)) {
			sum += minutes[i]
		}
		return sum / float64(len(minutes))
	})

	low, high := bootstrap.TrimmedInterval(means)
	fmt.Printf("the mean is between %.0f and %.0f minutes\n", low, high)
	// Output: the mean is between 10 and 19 minutes
}
