package lab

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/cli/ci"
	"github.com/cisave/cisave/internal/lab/synthetic"
)

const syntheticNotice = "The projects, commits and builds of this demo are SYNTHETIC. Its figures say nothing about real savings."

func demoCommand(env cli.Env) *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run the whole pipeline on small synthetic repositories",
		Args:  cobra.NoArgs,
		RunE: cli.Action(func(ctx context.Context, _ []string) error {
			if out != "" {
				if entries, _ := os.ReadDir(out); len(entries) > 0 {
					return cli.Usagef("%s is not empty; name a new folder", out)
				}
				return runDemo(ctx, env, out)
			}
			dir, err := os.MkdirTemp("", "cisave-demo-")
			if err != nil {
				return err
			}
			defer os.RemoveAll(dir)
			return runDemo(ctx, env, dir)
		}),
	}
	cmd.Flags().StringVar(&out, "out", "", "a new folder in which to keep the demo's files (default: remove them)")
	return cmd
}

func runDemo(ctx context.Context, env cli.Env, dir string) error {
	fmt.Fprintln(env.Stdout, syntheticNotice)
	corpus, err := synthetic.Generate(ctx, dir, 4, 150, 1)
	if err != nil {
		return err
	}
	// The demo should read the same on a laptop and in CI.
	env.Variables = nil
	run := func(program cli.Program, args ...string) {
		if err != nil {
			return
		}
		line := program(env).Name() + " " + strings.Join(args, " ")
		fmt.Fprintf(env.Stdout, "\n$ %s\n", strings.ReplaceAll(line, filepath.Clean(dir)+string(filepath.Separator), ""))
		if cli.Run(ctx, program, env, args...) != cli.ExitOK {
			err = fmt.Errorf("the demo stopped at: %s", line)
		}
	}
	data := filepath.Join(dir, "data")
	bundle := filepath.Join(dir, "bundle")
	checkout := corpus.Checkouts[0]
	run(Command, "import", "travistorrent", corpus.Builds, "--out", data)
	run(Command, "mine", data, "--repos", corpus.Repos)
	run(Command, "features", data, "--out", filepath.Join(dir, "features.parquet"))
	run(Command, "eval", data, "--no-guards", "--out", filepath.Join(dir, "results"))
	run(Command, append([]string{"import", "tests", "--out", data}, corpus.Tests...)...)
	run(Command, "eval", data, "--no-guards", "--technique", "cisave,prio,theoselect", "--out", filepath.Join(dir, "test-results"))
	run(Command, "train", data, "--out", bundle)
	for _, edit := range []struct{ path, content, selection string }{{"README.md", "# A reworded readme\n", "all"}, {"shop/part0.py", "LIMIT = -1\n", "dependencies"}} {
		if err == nil {
			fmt.Fprintf(env.Stdout, "\nIn a pull request, %s is edited.", edit.path)
			err = os.WriteFile(filepath.Join(checkout, edit.path), []byte(edit.content), 0o666)
		}
		run(ci.Command, "decide", "-C", checkout, "--base", "main", "--pull-request", "1", "--model", bundle, "--recall", "0.8", "--select", edit.selection)
	}
	fmt.Fprintln(env.Stdout, "\n"+syntheticNotice)
	return err
}
