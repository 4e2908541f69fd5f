package models_test

import (
	"fmt"
	"log"
	"math"

	"github.com/cisave/cisave/models"
)

// This loads the embedded bundle. The path of a folder loads one that `cisave-lab train` wrote.
func ExampleOpen() {
	bundle, err := models.Open(models.DefaultBundle)
	if err != nil {
		log.Fatal(err)
	}

	gate := bundle.Member(models.Gate)
	fmt.Println("trained on", len(gate.Training.Projects), "projects")
	fmt.Println("first feature:", gate.Model.Features()[0])
	// Output:
	// trained on 100 projects
	// first feature: suite_rate_3
}

// A model finds its features by name, so a row may have other columns too, in any order.
func ExampleModel_Bind() {
	model, err := models.Load("testdata/xgboost.json")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("the model reads", model.Features())

	bound, err := model.Bind([]string{"streak", "hour", "lines"})
	if err != nil {
		log.Fatal(err)
	}
	missing := math.NaN()
	fmt.Printf("a small change: %.2f\n", bound.Predict([]float64{missing, 14, 3}))
	fmt.Printf("a large one, after failures: %.2f\n", bound.Predict([]float64{2, 14, 400}))
	// Output:
	// the model reads [lines streak]
	// a small change: 0.12
	// a large one, after failures: 0.82
}
