package ci

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/table"
	"github.com/cisave/cisave/models"
)

func scoreCommand(env cli.Env) *cobra.Command {
	var modelPath string
	var format cli.Format
	cmd := &cobra.Command{
		Use:   "score --model MODEL ROWS.csv",
		Short: "Print a tree model's probability for each row of a table",
		Long: `Score reads a LightGBM text or XGBoost JSON model and prints one probability a
line. Columns are matched to features by name, or by position if the model has
no names. An empty cell or NaN is a missing value.`,
		Args: cobra.ExactArgs(1),
		RunE: cli.Action(func(_ context.Context, args []string) error {
			model, err := models.Load(modelPath)
			if err != nil {
				return err
			}
			// Nothing is printed until every row has been read: half a column is easy to misuse.
			probabilities, err := scoreTable(model, args[0])
			if err != nil {
				return err
			}
			return cli.Print(env, format, probabilities, func(out io.Writer, probabilities []float64) {
				for _, probability := range probabilities {
					fmt.Fprintln(out, probability)
				}
			})
		}),
	}
	cmd.Flags().StringVar(&modelPath, "model", "", "the model's file")
	cli.FormatFlag(cmd, &format)
	cli.Require(cmd, "model")
	return cmd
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
	probabilities := []float64{}
	row := make([]float64, len(columns))
	for rows.Scan() {
		for i, column := range columns {
			row[i] = rows.Number(column)
		}
		probabilities = append(probabilities, model.Predict(row))
	}
	return probabilities, rows.Err()
}

func featureColumns(model *models.Model, rows *table.Reader) (columns []int, err error) {
	if model.Named() || rows.Column(model.Features()[0]) != table.Absent {
		for _, name := range model.Features() {
			columns = append(columns, rows.Require(name))
		}
		return columns, rows.Err()
	}
	for column, name := range rows.Header() {
		if name != "" {
			columns = append(columns, column)
		}
	}
	if len(columns) != len(model.Features()) {
		return nil, fmt.Errorf("%s has %d columns, but the model has %d features and no names to match them by; keep only its features, in order",
			rows.Path(), len(columns), len(model.Features()))
	}
	// pandas numbers the columns of a bare array from zero; any other number is data.
	if slices.ContainsFunc(columns, func(column int) bool {
		name := rows.Header()[column]
		return table.IsNumber(name) && name != fmt.Sprint(slices.Index(columns, column))
	}) {
		return nil, fmt.Errorf("%s starts with numbers; add a header row", rows.Path())
	}
	return columns, nil
}
