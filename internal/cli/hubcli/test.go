package hubcli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/component/tester"
	"github.com/cisave/cisave/internal/hub/api"
)

type testCommand struct {
	env      cli.Env
	planning planFlags
	hub      hubFlag
	trust    []string
	workDir  string
	again    bool
	format   cli.Format
}

func newTestCommand(env cli.Env) *cobra.Command {
	c := &testCommand{env: env}
	cmd := &cobra.Command{
		Use:   "test [COMPONENT]",
		Short: "Build and test the planned configurations, reusing what the hub has",
		Long: `For each configuration, test fetches the nearest stored environment, runs the file's
commands for what is missing, and publishes the results and the new layers. It reuses
only the work of your own project, and of those named with --trust.
The exit code is 1 if any configuration fails.`,
		Args: cobra.MaximumNArgs(1),
		RunE: cli.Action(c.run),
	}
	c.planning.addTo(cmd)
	c.hub.addTo(cmd)
	cmd.Flags().StringSliceVar(&c.trust, "trust", nil,
		"other projects whose results to believe, and whose layers to run")
	cmd.Flags().StringVar(&c.workDir, "work", "",
		"a folder to make, build in and remove (default: cisave-work in the temporary folder)")
	cmd.Flags().BoolVar(&c.again, "again", false, "test each subject though it has passed before")
	cli.FormatFlag(cmd, &c.format)
	return cmd
}

func (c *testCommand) run(ctx context.Context, args []string) error {
	graph, plan, err := c.planning.plan(c.env, args)
	if err != nil {
		return err
	}
	hubClient, err := c.hub.newClient(c.env)
	if err != nil {
		return err
	}

	ctx, stop := cli.Interruptible(ctx)
	defer stop()
	reports, err := tester.Run(ctx, plan, tester.Options{
		Graph:     graph,
		Hub:       hubClient,
		Trust:     c.trust,
		WorkDir:   c.workDir,
		Again:     c.again,
		Variables: c.env.Variables,
		Log:       c.env.Stderr,
	})
	if err != nil {
		return err
	}

	if err := cli.Print(c.env, c.format, reports, printReports); err != nil {
		return err
	}
	if slices.ContainsFunc(reports, func(r tester.Report) bool { return !r.Passed }) {
		return cli.Exit(cli.ExitFailed)
	}
	return nil
}

func printReports(out io.Writer, reports []tester.Report) {
	for _, report := range reports {
		verdict := "FAILED"
		if report.Passed {
			verdict = "passed"
		}
		fmt.Fprintln(out, verdict, report.Configuration)

		for _, step := range report.Steps {
			name := fmt.Sprint(step.Release)
			if step.Commit != "" {
				name += fmt.Sprintf(" %.7s", step.Commit)
			}
			fmt.Fprintf(out, "  %s: %s\n", name, cli.ForLog(describeStep(step)))
		}
	}
}

func describeStep(step tester.Step) string {
	switch {
	case step.Outcome == "":
		return "not built or tested, since another component failed"
	case step.Outcome == api.BuildFailed:
		return "the build failed"
	case step.Build == tester.Made:
		return fmt.Sprintf("built in %.1f s; %s", step.BuildSeconds, describeTests(step))
	case step.Build == tester.Reused:
		return "fetched; " + describeTests(step)
	default:
		return describeTests(step)
	}
}

func describeTests(step tester.Step) string {
	switch {
	case step.Outcome == api.TestsFailed:
		return withFailedTests("tests failed", step.FailedTests)
	case step.Tests == tester.NoCommand:
		return "it has no test command"
	case step.Tests == tester.Reused:
		return "tests had passed for " + step.ReusedFrom
	default:
		return fmt.Sprintf("tests passed in %.1f s", step.TestSeconds)
	}
}

// withFailedTests adds the names of the failed tests to a text, after a colon, if any are known.
func withFailedTests(text string, tests []string) string {
	return strings.TrimSuffix(text+": "+strings.Join(tests, ", "), ": ")
}
