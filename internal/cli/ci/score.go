package ci

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strconv"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/table"
	"github.com/cisave/cisave/models"
)

type scoreOptions struct {
	model  string
	role   models.Role
	format cli.Format
}

func scoreCommand(env cli.Env) *cobra.Command {
	o := scoreOptions{role: models.Gate}
	cmd := &cobra.Command{
		Use:   "score --model MODEL ROWS.csv",
		Short: "Print a tree model's probability for each row of a table",
		Long: `Score reads a LightGBM text or XGBoost JSON model, or a bundle, and prints one
probability a line. Columns are matched to features by name, or by position if the
model has no names. An empty cell or NaN is a missing value.`,
		Args: cobra.ExactArgs(1),
		RunE: cli.Action(func(_ context.Context, args []string) error { return o.score(env, args[0]) }),
	}
	cmd.Flags().StringVar(&o.model, "model", "", `a model's file, a bundle's folder, or "default"`)
	cli.Choice(cmd, &o.role, "role", "the model of a bundle to use", models.Roles()...)
	cli.FormatFlag(cmd, &o.format)
	cli.Require(cmd, "model")
	return cmd
}

// score prints nothing until every row has been read, since half a column is easy to misuse.
func (o scoreOptions) score(env cli.Env, tablePath string) error {
	member, err := o.open()
	if err != nil {
		return err
	}
	probabilities, err := scoreTable(member.Model, tablePath)
	if err != nil {
		return err
	}
	for i, probability := range probabilities {
		probabilities[i] = member.Scaling.Apply(probability)
	}
	return cli.Print(env, o.format, probabilities, printLines)
}

// open returns a bundle's model with its scaling, so that the scores are the risks that decisions go by.
func (o scoreOptions) open() (*models.Member, error) {
	info, err := os.Stat(o.model)
	isBundle := (err == nil && info.IsDir()) || (err != nil && o.model == models.DefaultBundle)
	if !isBundle {
		model, err := models.Load(o.model)
		return &models.Member{Model: model}, err
	}
	bundle, err := models.OpenOnly(o.model, o.role)
	if err != nil {
		return nil, err
	}
	return bundle.Member(o.role), nil
}

func scoreTable(model *models.Model, path string) ([]float64, error) {
	rows, err := table.OpenCSV(path, model.Features()...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := featureColumns(model, rows)
	if err != nil {
		return nil, err
	}

	// This goroutine splits the file into cells, while others turn the earlier cells into numbers and score them.
	const batchCells = 1 << 14
	scorers, failed := errgroup.WithContext(context.Background())
	scorers.SetLimit(2 * runtime.GOMAXPROCS(0))
	var batches []*scoredBatch
	for failed.Err() == nil {
		taken, count := rows.TakeRows(1 + batchCells/len(rows.Header()))
		if count == 0 {
			break
		}
		batch := &scoredBatch{probabilities: make([]float64, 0, count)}
		batches = append(batches, batch)
		scorers.Go(func() error { return batch.score(model, taken, columns) })
	}
	_ = scorers.Wait() // The error to report is the first in the file, which need not be the first that was met.

	probabilities := []float64{}
	for _, batch := range batches {
		if batch.err != nil {
			return nil, batch.err
		}
		probabilities = append(probabilities, batch.probabilities...)
	}
	return probabilities, rows.Err()
}

// scoredBatch is the result for a stretch of a table's rows.
type scoredBatch struct {
	probabilities []float64
	err           error
}

func (b *scoredBatch) score(model *models.Model, rows *table.Reader, columns []int) error {
	values := make([]float64, len(columns))
	for rows.Scan() {
		for i, column := range columns {
			values[i] = rows.Number(column)
		}
		b.probabilities = append(b.probabilities, model.Predict(values))
	}
	b.err = rows.Err()
	return b.err
}

// featureColumns returns the column of each of a model's features.
// The placeholder names of a model without real ones count too, if the table uses them.
func featureColumns(model *models.Model, rows *table.Reader) ([]int, error) {
	names := model.Features()
	if !model.Named() && rows.Column(names[0]) == table.Absent {
		return columnsByPosition(len(names), rows)
	}
	var columns []int
	for _, name := range names {
		columns = append(columns, rows.Require(name))
	}
	return columns, rows.Err()
}

// columnsByPosition takes every column that has a heading. One without is the index that pandas writes.
func columnsByPosition(features int, rows *table.Reader) ([]int, error) {
	var columns []int
	for column, heading := range rows.Header() {
		if heading != "" {
			columns = append(columns, column)
		}
	}
	if len(columns) != features {
		const text = "%s has %d columns, but the model has %d features and no names to match them by; " +
			"keep only its features, in order"
		return nil, fmt.Errorf(text, rows.Path(), len(columns), features)
	}

	// pandas numbers the columns of a bare array from zero. Any other number is data.
	for position, column := range columns {
		heading := rows.Header()[column]
		if table.IsNumber(heading) && heading != strconv.Itoa(position) {
			return nil, fmt.Errorf("%s starts with numbers; add a header row", rows.Path())
		}
	}
	return columns, nil
}
