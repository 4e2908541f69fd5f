package rivals_test

import (
	"fmt"
	"log"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval/rivals"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/models"
)

// At a threshold of 1, repeat_last runs builds until one passes, and then skips all the rest.
// It learns nothing from other projects, so it needs no corpus.
func ExampleFit() {
	bundle, err := models.Open(models.DefaultBundle)
	if err != nil {
		log.Fatal(err)
	}
	engine, err := infer.NewEngine(bundle)
	if err != nil {
		log.Fatal(err)
	}
	fitted, err := rivals.Fit([]infer.Gate{"repeat_last"}, nil, 1)
	if err != nil {
		log.Fatal(err)
	}

	project := &datasets.Project{Builds: []datasets.Build{{Failed: true}, {}, {}, {Failed: true}}}
	settings := []infer.GateSetting{{Gate: "repeat_last", Threshold: 1}}
	results := replay.Builds(engine.WithRivals(fitted), project, settings, replay.Conditions{})
	fmt.Println("skipped:", results[0].Skipped)
	// Output: skipped: [false false true true]
}
