package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/atomicfile"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/models"
)

func modelImportCommand(env cli.Env) *cobra.Command {
	var out, into string
	var threshold float64
	role := models.Gate
	cmd := &cobra.Command{
		Use:   "import MODEL (--out MODEL.txt | --into BUNDLE)",
		Short: "Convert a LightGBM text or XGBoost JSON model, or put it in a bundle",
		Long: `With --out, import writes the model as the LightGBM text that cisave stores.
With --into, it replaces one model of a bundle; a folder that does not exist yet
starts as a copy of the embedded bundle. The model's features must be columns of
the table that "cisave-lab features" writes.`,
		Args: cobra.ExactArgs(1),
	}
	cmd.RunE = cli.Action(func(_ context.Context, args []string) error {
		if err := cli.CheckShare("threshold", threshold); err != nil {
			return err
		}
		model, err := models.Load(args[0])
		if err != nil {
			return err
		}
		if into == "" {
			return atomicfile.WriteBytes(out, model.Text())
		}
		bundle, err := openOrStartBundle(env, into)
		if err != nil {
			return err
		}
		if !cmd.Flags().Changed("threshold") && role != models.Gate {
			threshold = bundle.Member(role).Threshold
		}
		// The held-out figures were measured on the old model.
		*bundle.Member(role) = (models.Member{Model: model, Threshold: threshold})
		if role == models.Gate {
			bundle.Calibration = nil
		} else if role != models.TestRisk {
			bundle.HeldOut = nil
		}
		if _, err := infer.NewEngine(bundle); err != nil {
			return fmt.Errorf("%s cannot serve as %w", args[0], err)
		}
		if err := bundle.Save(into); err != nil {
			return err
		}
		env.Notef("replaced %s in %s; measure it with `cisave-lab eval --model` on projects that it was not trained on", role, into)
		return nil
	})
	cmd.Flags().StringVar(&out, "out", "", "the file for the converted model")
	cmd.Flags().StringVar(&into, "into", "", "the folder of the bundle to change")
	cmd.Flags().Float64Var(&threshold, "threshold", 0, "the lowest risk at which the model says to run (default: the gate follows a recall, and any other keeps its threshold)")
	cli.Choice(cmd, &role, "role", "the model to replace", models.Roles()...)
	cmd.MarkFlagsOneRequired("out", "into")
	for _, flag := range []string{"into", "role", "threshold"} {
		cmd.MarkFlagsMutuallyExclusive("out", flag)
	}
	return cmd
}

func openOrStartBundle(env cli.Env, dir string) (*models.Bundle, error) {
	if dir == models.DefaultBundle {
		return nil, cli.Usagef("the embedded bundle cannot be changed; name a folder, which will start as a copy of it")
	}
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		env.Notef("%s does not exist; starting from the embedded bundle", dir)
		dir = models.DefaultBundle
	}
	return models.Open(dir)
}

func modelShowCommand(env cli.Env) *cobra.Command {
	var format cli.Format
	cmd := &cobra.Command{
		Use:   "show BUNDLE|default",
		Short: "Describe a bundle's models and held-out figures",
		Args:  cobra.ExactArgs(1),
		RunE: cli.Action(func(_ context.Context, args []string) error {
			bundle, err := models.Open(args[0])
			if err != nil {
				return err
			}
			return cli.Print(env, format, bundle, printBundle)
		}),
	}
	cli.FormatFlag(cmd, &format)
	return cmd
}

func printBundle(w io.Writer, bundle *models.Bundle) {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, "model\tfeatures\tthreshold\tprojects\trows\tout-of-fold AUC")
	for _, role := range models.Roles() {
		member := bundle.Member(role)
		origin := "imported\t-\t-"
		if t := member.Training; t != nil {
			auc := "-"
			if t.AUC != nil {
				auc = fmt.Sprintf("%.3f", *t.AUC)
			}
			origin = fmt.Sprintf("%d\t%d\t%s", len(t.Projects), t.Rows, auc)
		}
		threshold := fmt.Sprintf("%.4g", member.Threshold)
		if role == models.Gate && member.Threshold == 0 {
			threshold = "by recall"
		}
		fmt.Fprintf(out, "%s\t%d\t%s\t%s\n", role, len(member.Model.Features()), threshold, origin)
	}
	if len(bundle.Calibration) > 0 {
		fmt.Fprintln(out, "\ngate's aim\tfailures seen\tp40 project\tp10 project\t(held out, with only audits)")
	}
	for _, p := range bundle.Calibration {
		seen := func(missed float64) string { return eval.Figure(1 - missed).Percent() }
		fmt.Fprintf(out, "%s\t%s\t%s\t%s\t\n", seen(p.Aim), seen(p.MedianMissed), seen(p.Missed), seen(p.P90Missed))
	}
	if len(bundle.HeldOut) > 0 {
		fmt.Fprintln(out, "\nhybridcisave --recall\tthreshold\tsaved\tfailures seen\tp10 project\t(held out, without guards)")
	}
	for _, recall := range []float64{1, 0.99, 0.95, 0.9, 0.8} {
		if p, measured := bundle.AtRecall(recall); measured {
			fmt.Fprintf(out, "%v\t%v\t%s\t%s\t%s\t\n", recall, p.Threshold,
				eval.Figure(p.MedianSaved).Percent(), eval.Figure(p.MedianSeen).Percent(), eval.Figure(p.P10Seen).Percent())
		}
	}
	_ = out.Flush() // It writes to memory.
}
