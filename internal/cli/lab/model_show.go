package lab

import (
	"context"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/models"
)

func modelShowCommand(env cli.Env) *cobra.Command {
	var format cli.Format
	run := func(_ context.Context, args []string) error {
		bundle, err := models.Open(args[0])
		if err != nil {
			return err
		}
		return cli.Print(env, format, bundle, printBundle)
	}

	cmd := &cobra.Command{
		Use:   "show BUNDLE|default",
		Short: "Describe a bundle's models and held-out figures",
		Args:  cobra.ExactArgs(1),
		RunE:  cli.Action(run),
	}
	cli.FormatFlag(cmd, &format)
	return cmd
}

// printBundle prints a table of the models, and one for each set of held-out figures that the bundle has.
func printBundle(out io.Writer, bundle *models.Bundle) {
	const padding = 2

	aligned := tabwriter.NewWriter(out, 0, 0, padding, ' ', 0)
	printMembers(aligned, bundle)
	printSettings(aligned, bundle)
	for _, role := range models.Roles() {
		if calibration := bundle.Member(role).Calibration; len(calibration) > 0 {
			printCalibration(aligned, role, calibration)
		}
	}
	if len(bundle.HeldOut) > 0 {
		printHeldOutRecalls(aligned, bundle)
	}
	// cli.Print gathers the text in memory, which cannot fail.
	_ = aligned.Flush()
}

func printMembers(out io.Writer, bundle *models.Bundle) {
	fmt.Fprintln(out, "model\tfeatures\tthreshold\tprojects\trows\tout-of-fold AUC")
	for _, role := range models.Roles() {
		member := bundle.Member(role)
		threshold := fmt.Sprintf("%.4g", member.Threshold)
		if role.AimsAtRecall() && member.Threshold == 0 {
			threshold = "not calibrated"
		}
		if member.KeepsRecall(role) && member.Threshold == 0 {
			threshold = "by recall"
		}
		features := len(member.Model.Features())
		fmt.Fprintf(out, "%s\t%d\t%s\t%s\n", role, features, threshold, trainingCells(member.Training))
	}
}

// trainingCells returns a model's cells for the columns projects, rows and AUC.
func trainingCells(training *models.Training) string {
	if training == nil {
		return "imported\t-\t-"
	}
	auc := "-"
	if training.AUC != nil {
		auc = fmt.Sprintf("%.3f", *training.AUC)
	}
	return fmt.Sprintf("%d\t%d\t%s", len(training.Projects), training.Rows, auc)
}

// printSettings says how cisave's own models were fitted, as far as the bundle tells.
func printSettings(out io.Writer, bundle *models.Bundle) {
	fmt.Fprintf(out, "\nbundle %s\n", bundle.Digest)
	for _, role := range models.Roles() {
		member := bundle.Member(role)
		if member.Training != nil && member.Training.Settings != "" {
			fmt.Fprintf(out, "%s: %s\n", role, member.Training.Settings)
		}
		if scaling := member.Scaling; scaling.Slope != 0 {
			const text = "%s: its log-odds are scaled by %.3f, and shifted by %+.3f\n"
			fmt.Fprintf(out, text, role, scaling.Slope, scaling.Intercept)
		}
	}
}

// printCalibration shows the shares of failures that were seen, where the bundle stores those that were missed.
func printCalibration(out io.Writer, role models.Role, calibration models.Calibration) {
	seen := func(missed float64) string { return eval.Number(1 - missed).Percent() }
	fmt.Fprintln(out)
	if role == models.TraceRisk {
		fmt.Fprintln(out, "trace_risk's least worth\tfaults caught\tof the worst kind\tp10 project\t(held out)")
	} else {
		const conditions = "(held out, with only audits; of the failures that evidence leaves)"
		fmt.Fprintf(out, "%s's aim\tfailures seen\tp40 project\tp10 project\t%s\n", role, conditions)
	}
	for _, point := range calibration {
		aim := seen(point.Aim)
		if role == models.TraceRisk {
			aim = fmt.Sprint(point.Aim)
		}
		fmt.Fprintf(out, "%s\t%s\t%s\t%s\t\n", aim, seen(point.MedianMissed), seen(point.Missed), seen(point.P90Missed))
	}
}

// printHeldOutRecalls shows the setting that HybridCISave would choose for each of a few usual recalls.
func printHeldOutRecalls(out io.Writer, bundle *models.Bundle) {
	percent := func(share float64) string { return eval.Number(share).Percent() }

	fmt.Fprintln(out)
	fmt.Fprintln(out, "hybridcisave --recall\tthreshold\tsaved\tfailures seen\tp10 project\t(held out, without guards)")
	for _, recall := range []float64{1, 0.99, 0.95, 0.9, 0.8} {
		point, measured := bundle.AtRecall(recall)
		if measured {
			fmt.Fprintf(out, "%v\t%v\t%s\t%s\t%s\t\n",
				recall, point.Threshold, percent(point.MedianSaved), percent(point.MedianSeen), percent(point.P10Seen))
		}
	}
}
