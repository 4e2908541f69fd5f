package trees_test

import (
	"fmt"
	"log"
	"math"

	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train/trees"
)

// This example fits both learners to builds that fail when a change is large, or when its size is unknown.
func Example() {
	data := trees.NewData([]string{"lines_changed"})
	for lines := range 200 {
		data.Add([]float64{float64(lines)}, lines >= 150, 1)
	}
	for range 30 {
		data.Add([]float64{math.NaN()}, true, 1)
	}

	for _, learner := range []trees.Learner{trees.DefaultForest(), trees.DefaultBoost()} {
		ensemble, err := learner.Fit(data)
		if err != nil {
			log.Fatal(err)
		}
		model, err := models.New(ensemble)
		if err != nil {
			log.Fatal(err)
		}
		small := model.Predict([]float64{10})
		large := model.Predict([]float64{180})
		unknown := model.Predict([]float64{math.NaN()})
		fmt.Printf("small %.2f, large %.2f, unknown %.2f\n", small, large, unknown)
	}
	// Output:
	// small 0.00, large 1.00, unknown 1.00
	// small 0.00, large 1.00, unknown 1.00
}
