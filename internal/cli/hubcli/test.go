package hubcli

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/component/tester"
	"github.com/cisave/cisave/internal/hub"
)

func testCommand(env cli.Env) *cobra.Command {
	var options planOptions
	var address hubFlag
	var format cli.Format
	testing := tester.Tester{Variables: env.Variables, Log: env.Stderr}
	cmd := &cobra.Command{
		Use:   "test [COMPONENT]",
		Short: "Build and test the planned configurations, reusing what the hub has",
		Long: `For each configuration, test fetches the nearest stored environment, runs the file's
commands for what is missing, and publishes the results and the new layers. It reuses
only the work of your own project, and of those named with --trust.
The exit code is 1 if any configuration fails.`,
		Args: cobra.MaximumNArgs(1),
		RunE: cli.Action(func(ctx context.Context, args []string) error {
			graph, plan, err := options.plan(env, args)
			if err != nil {
				return err
			}
			testing.Hub, err = address.client(env)
			if err != nil {
				return err
			}
			name := "cisave-work" // Testers can share only what was built at the same path.
			testing.Graph = graph
			if graph.Platform.Relocatable {
				name += "-" + rand.Text()
			}
			testing.Work, err = filepath.Abs(cmp.Or(testing.Work, filepath.Join(os.TempDir(), name)))
			if err != nil {
				return err
			}
			ctx, stop := cli.Interruptible(ctx)
			defer stop()
			reports, err := testing.Run(ctx, plan)
			if err == nil {
				err = cli.Print(env, format, reports, printReports)
			}
			if err == nil && slices.ContainsFunc(reports, func(r tester.Report) bool { return !r.Passed }) {
				err = cli.Exit(cli.ExitFailed)
			}
			return err
		}),
	}
	options.addFlags(cmd)
	address.addTo(cmd)
	cmd.Flags().StringSliceVar(&testing.Trust, "trust", nil, "other projects whose results to believe, and whose layers to run")
	cmd.Flags().StringVar(&testing.Work, "work", "", "a folder to make, build in and remove (default: cisave-work in the temporary folder)")
	cmd.Flags().BoolVar(&testing.Again, "again", false, "test each subject though it has passed before")
	cli.FormatFlag(cmd, &format)
	return cmd
}

func printReports(out io.Writer, reports []tester.Report) {
	for _, report := range reports {
		fmt.Fprintf(out, "%s %s\n", map[bool]string{true: "passed", false: "FAILED"}[report.Passed], report.Configuration)
		for _, step := range report.Steps {
			fmt.Fprintf(out, "  %s: %s\n", strings.TrimSpace(fmt.Sprintf("%s %.7s", step.Release, step.Commit)), cli.ForLog(describeStep(step)))
		}
	}
}

func describeStep(s tester.Step) string {
	switch s.Outcome {
	case "":
		return "not built or tested, since another component failed"
	case hub.BuildFailed:
		return "the build failed"
	}
	build := map[tester.Origin]string{tester.Made: fmt.Sprintf("built in %.1f s; ", s.BuildSeconds), tester.Reused: "fetched; "}[s.Build]
	switch {
	case s.Outcome == hub.TestsFailed:
		return build + strings.TrimSuffix("tests failed: "+strings.Join(s.FailedTests, ", "), ": ")
	case s.Tests == tester.NoCommand:
		return build + "it has no test command"
	case s.Tests == tester.Reused:
		return build + "tests had passed for " + s.From
	}
	return build + fmt.Sprintf("tests passed in %.1f s", s.TestSeconds)
}
