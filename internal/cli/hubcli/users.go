package hubcli

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/hub"
	"github.com/cisave/cisave/internal/hub/users"
)

func usersCommand(env cli.Env) *cobra.Command {
	var address hubFlag
	var format cli.Format
	cmd := &cobra.Command{
		Use:   "users PROVIDER@VERSION",
		Short: "Show how a provider's users fared on one version, and which it broke",
		Long: `A version broke a user that fails on it, and passed on another with all else equal.
VERSION may be a commit. The exit code is 1 if any user fails, or none has a result.`,
		Args: cobra.ExactArgs(1),
		RunE: cli.Action(func(ctx context.Context, args []string) error {
			name, version, _ := strings.Cut(args[0], "@")
			if version == "" {
				return cli.Usagef("%q has no version; give NAME@VERSION or NAME@COMMIT", args[0])
			}
			p, err := findProvider(env, address, name)
			if err != nil {
				return err
			}
			verdicts, err := hub.Get[[]users.Verdict](ctx, p.client, p.path("/users?version="+url.QueryEscape(version)))
			if err == nil && len(verdicts) == 0 {
				err = fmt.Errorf("no user that shares with this project has been tested on %s", args[0])
			}
			if err == nil {
				err = cli.Print(env, format, verdicts, printVerdicts)
			}
			if err == nil && slices.ContainsFunc(verdicts, func(v users.Verdict) bool { return v.Outcome != hub.Passed }) {
				err = cli.Exit(cli.ExitFailed)
			}
			return err
		}),
	}
	address.addTo(cmd)
	cli.FormatFlag(cmd, &format)
	return cmd
}

func printVerdicts(out io.Writer, verdicts []users.Verdict) {
	for _, v := range verdicts {
		var names []string
		for _, built := range v.Description.Components {
			names = append(names, built.Name+"@"+built.Version)
		}
		last := max(len(names), 1) - 1
		word, detail := "passed", ""
		if v.Outcome != hub.Passed {
			word = "FAILED"
			detail = "; " + strings.ReplaceAll(string(v.Outcome), "_", " ") + strings.TrimSuffix(": "+strings.Join(v.FailedTests, ", "), ": ")
		}
		if v.PassedWith != "" {
			word = "BROKE"
			detail = detail + "; it passed with " + v.PassedWith
		}
		fmt.Fprintln(out, cli.ForLog(fmt.Sprintf("%s %s on %s, of the project %s%s", word, strings.Join(names[last:], ""), strings.Join(names[:last], ", "), v.Project, detail)))
	}
}
