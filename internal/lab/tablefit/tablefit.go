// Package tablefit fits a forest or boosted trees to any CSV or Parquet table, for `cisave-lab fit`. Start at [Run].
package tablefit

import (
	"fmt"
	"runtime/debug"
	"time"

	"github.com/cisave/cisave/internal/atomicfile"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train/trees"
)

// Request says what to fit.
type Request struct {
	// Table is the path of a CSV, CSV.gz or Parquet file.
	Table   string
	Columns Columns
	Learner trees.Learner
	// ValidationShare is the share of the rows, or of the projects, that a validation holds out. Zero makes none.
	ValidationShare float64
	Seed            uint64
	// Out is the path to which the model is written, as LightGBM text.
	Out string

	// OnTextColumn is called, before the fit, with the name of each column that is left out because it holds text.
	OnTextColumn func(name string)
	// Now is the clock that times the fit.
	Now func() time.Time
}

// Result describes a model that was written.
type Result struct {
	Trees    int
	Rows     int
	Features int
	// Duration is that of the fit alone, without reading and writing.
	Duration time.Duration
	// Validation is nil if none was asked for, or if too few rows have one of the classes.
	Validation *Validation
}

// Run reads the table, fits the model and writes it. After an error, the file Out is as it was.
// While it runs, the whole process collects garbage more often.
func Run(request Request) (Result, error) {
	// The table is nearly all of the heap and has no pointers to follow, so collecting often saves memory cheaply.
	const gcPercent = 10
	usualPercent := debug.SetGCPercent(gcPercent)
	defer debug.SetGCPercent(usualPercent)

	rows, err := readTable(request.Table, request.Columns, request.OnTextColumn)
	if err != nil {
		return Result{}, err
	}
	var validation *Validation
	if request.ValidationShare > 0 {
		validation, err = rows.validate(request.Learner, request.ValidationShare, request.Seed)
		if err != nil {
			return Result{}, fmt.Errorf("%s: %w", request.Table, err)
		}
	}
	data := trees.FromColumns(rows.features, rows.columns, rows.labels, rows.weights)
	if !data.HasBothClasses() {
		const text = "%s: column %s must hold both classes, in rows of some weight"
		return Result{}, fmt.Errorf(text, request.Table, request.Columns.Label)
	}

	start := request.Now()
	ensemble, err := request.Learner.Fit(data)
	duration := request.Now().Sub(start)
	if err != nil {
		return Result{}, fmt.Errorf("%s: %w", request.Table, err)
	}

	if err := writeModel(request.Out, ensemble); err != nil {
		return Result{}, err
	}
	return Result{
		Trees:      len(ensemble.Trees),
		Rows:       data.Rows(),
		Features:   len(data.Features),
		Duration:   duration,
		Validation: validation,
	}, nil
}

// writeModel refuses a model that is too large to be opened again.
func writeModel(path string, ensemble *models.Ensemble) error {
	text := ensemble.Text()
	if len(text) > models.MaxFileBytes {
		const format = "the model would exceed the limit of %d MiB; lower --trees or --max-depth, or raise --min-leaf"
		return fmt.Errorf(format, models.MaxFileBytes>>20)
	}
	return atomicfile.WriteBytes(path, text)
}
