package hubcli

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/hub/api"
	"github.com/cisave/cisave/internal/hub/store"
)

func newTokenCommand(env cli.Env) *cobra.Command {
	return cli.Group("token", "Create, list and revoke a project's tokens",
		newTokenCreateCommand(env),
		newTokenListCommand(env),
		newTokenRevokeCommand(env),
	)
}

type tokenCreateCommand struct {
	env    cli.Env
	access store.Access
	label  string
}

func newTokenCreateCommand(env cli.Env) *cobra.Command {
	c := &tokenCreateCommand{env: env, access: store.Read}
	cmd := &cobra.Command{
		Use:   "create PROJECT",
		Short: "Print a new token, once, and make the project if it is new",
		Args:  projectArgument,
	}
	cli.Choice(cmd, &c.access, "access", "what it may do", store.Read, store.Write)
	cmd.Flags().StringVar(&c.label, "label", "", "a note of who holds it")
	runOnDatabase(env, cmd, mayCreate, c.run)
	return cmd
}

func (c *tokenCreateCommand) run(ctx context.Context, database *store.Store, args []string) error {
	project := args[0]
	secret, err := database.CreateToken(ctx, project, c.access, cli.ForLog(c.label))
	if err != nil {
		return err
	}
	c.env.Notef("a token to %s the project %s; give it to jobs as %s", c.access, project, api.TokenVariable)
	_, err = fmt.Fprintln(c.env.Stdout, secret)
	return err
}

type tokenListCommand struct {
	env    cli.Env
	format cli.Format
}

func newTokenListCommand(env cli.Env) *cobra.Command {
	c := &tokenListCommand{env: env}
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the tokens' IDs",
		Args:  cobra.NoArgs,
	}
	cli.FormatFlag(cmd, &c.format)
	runOnDatabase(env, cmd, mustExist, c.run)
	return cmd
}

func (c *tokenListCommand) run(ctx context.Context, database *store.Store, _ []string) error {
	tokens, err := database.Tokens(ctx)
	if err != nil {
		return err
	}
	return cli.Print(c.env, c.format, tokens, printTokens)
}

func printTokens(out io.Writer, tokens []store.Token) {
	table := newTable(out)
	fmt.Fprintln(table, "ID\tproject\taccess\tcreated\tlabel")
	for _, token := range tokens {
		created := time.Unix(token.CreatedAt, 0).UTC().Format(time.DateOnly)
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", token.ID, token.Project, token.Access, created, token.Label)
	}
	_ = table.Flush() // It writes to memory.
}

func newTokenRevokeCommand(env cli.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "revoke ID",
		Short: "Make a token useless from the next request on",
		Args:  cobra.ExactArgs(1),
	}
	runOnDatabase(env, cmd, mustExist, func(ctx context.Context, database *store.Store, args []string) error {
		return database.Revoke(ctx, args[0])
	})
	return cmd
}
