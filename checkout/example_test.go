package checkout_test

import (
	"context"
	"fmt"
	"log"

	"github.com/cisave/cisave/checkout"
)

// This decides the checkout in the working folder, and prints the features that the gate has read.
func ExampleDecide() {
	decision, err := checkout.Decide(context.Background(), checkout.Options{Command: []string{"pytest"}, Recall: 0.95})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(decision.Action, decision.Reasons)
	if decision.Explanation == nil {
		return
	}
	for _, feature := range decision.Explanation.Features {
		if feature.Value != nil {
			fmt.Println(feature.Name, *feature.Value)
		}
	}
}
