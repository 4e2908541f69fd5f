package hubcli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/component"
	"github.com/cisave/cisave/internal/hub/api"
	"github.com/cisave/cisave/internal/hub/users"
)

type usersCommand struct {
	env    cli.Env
	hub    hubFlag
	format cli.Format
}

func newUsersCommand(env cli.Env) *cobra.Command {
	c := &usersCommand{env: env}
	cmd := &cobra.Command{
		Use:   "users PROVIDER@VERSION",
		Short: "Show how a provider's users fared on one version, and which it broke",
		Long: `A version broke a user that fails on it, and passed on another with all else equal.
VERSION may be a commit. The exit code is 1 if any user fails, or none has a result.`,
		Args: cobra.ExactArgs(1),
		RunE: cli.Action(c.run),
	}
	c.hub.addTo(cmd)
	cli.FormatFlag(cmd, &c.format)
	return cmd
}

func (c *usersCommand) run(ctx context.Context, args []string) error {
	name, version, _ := strings.Cut(args[0], "@")
	if version == "" {
		return cli.Usagef("%q has no version; give NAME@VERSION or NAME@COMMIT", args[0])
	}
	provider, err := c.hub.provider(c.env, name)
	if err != nil {
		return err
	}
	verdicts, err := component.Verdicts(ctx, provider, version)
	if err != nil {
		return err
	}

	if err := cli.Print(c.env, c.format, verdicts, printVerdicts); err != nil {
		return err
	}
	if slices.ContainsFunc(verdicts, func(v users.Verdict) bool { return v.Outcome != api.Passed }) {
		return cli.Exit(cli.ExitFailed)
	}
	return nil
}

func printVerdicts(out io.Writer, verdicts []users.Verdict) {
	for _, verdict := range verdicts {
		fmt.Fprintln(out, cli.ForLog(describeVerdict(verdict)))
	}
}

func describeVerdict(v users.Verdict) string {
	what := fmt.Sprintf("%s, of the project %s", describeComponents(v.Description.Components), v.Project)
	if v.Outcome == api.Passed {
		return "passed " + what
	}

	outcome := strings.ReplaceAll(string(v.Outcome), "_", " ")
	failure := withFailedTests(outcome, v.FailedTests)
	if v.PassedWith == "" {
		return fmt.Sprintf("FAILED %s; %s", what, failure)
	}
	return fmt.Sprintf("BROKE %s; %s; it passed with %s", what, failure, v.PassedWith)
}

// describeComponents names the subject, which is last, and then its providers.
func describeComponents(components []api.Built) string {
	var subject string
	var providers []string
	for i, built := range components {
		name := built.Name + "@" + built.Version
		if i == len(components)-1 {
			subject = name
		} else {
			providers = append(providers, name)
		}
	}
	return subject + " on " + strings.Join(providers, ", ")
}
