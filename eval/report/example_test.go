package report_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/eval/report"
	"github.com/cisave/cisave/models"
)

// This reports on a rival that skips every build after the first pass. [report.Page.Write] would save the page.
func ExampleOverview() {
	bundle, err := models.Open(models.DefaultBundle)
	if err != nil {
		log.Fatal(err)
	}
	builds := []datasets.Build{{Seconds: 60, Failed: true}, {Seconds: 60}, {Seconds: 60}, {Seconds: 60, Failed: true}}
	experiment := eval.Experiment{
		Projects: []*datasets.Project{{Name: "shop", Builds: builds}},
		Settings: eval.Thresholds("repeat_last", []float64{1}),
	}
	result, err := eval.Evaluate(context.Background(), experiment, bundle, nil)
	if err != nil {
		log.Fatal(err)
	}

	page := report.Overview(result, result.Metrics(), 0.95)
	fmt.Println(page.Title)
	for _, section := range page.Sections {
		fmt.Println("-", section.Title)
	}
	// Output:
	// cisave: 4 builds of shop
	// - What safety costs
	// - Over time
	// - Projects
	// - Missed failures
}

// A table shows its numbers rounded, and saves them in full.
func ExampleNewTable() {
	type saving struct {
		project string
		share   float64
	}
	row := func(s saving) []report.Cell {
		return []report.Cell{report.Text("Project", s.project), report.Number("Time saved", report.Share, s.share)}
	}
	savings := []saving{{project: "shop", share: 0.12345}, {project: "blog", share: 0.5}}
	table := report.NewTable("savings", "Each project's saving.", savings, row)

	if err := table.WriteText(os.Stdout); err != nil {
		log.Fatal(err)
	}
	if err := table.WriteCSV(os.Stdout, "run-1"); err != nil {
		log.Fatal(err)
	}
	// Output:
	// project  time saved
	// shop     12.3%
	// blog     50.0%
	// project,time_saved,run
	// shop,0.12345,run-1
	// blog,0.5,run-1
}
