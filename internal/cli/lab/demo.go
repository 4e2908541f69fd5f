package lab

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/cli/ci"
	"github.com/cisave/cisave/internal/lab/synthetic"
)

const syntheticNotice = "The projects, commits and builds of this demo are SYNTHETIC. " +
	"Its figures say nothing about real savings."

func demoCommand(env cli.Env) *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run the whole pipeline on small synthetic repositories, and catch a seeded fault",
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

// demo runs commands in a folder, and shows each as if it had been typed there.
type demo struct {
	env cli.Env
	dir string
}

func runDemo(ctx context.Context, env cli.Env, dir string) error {
	const projects, builds, seed = 4, 150, 1
	fmt.Fprintln(env.Stdout, syntheticNotice)
	corpus, err := synthetic.Generate(ctx, dir, projects, builds, seed)
	if err != nil {
		return err
	}
	defer fmt.Fprintln(env.Stdout, "\n"+syntheticNotice)

	// Without a CI service's variables, the demo reads the same on a laptop and in CI.
	env.Variables = slices.DeleteFunc(slices.Clone(env.Variables), func(variable string) bool {
		return !toolVariable.MatchString(variable)
	})
	demo := demo{env: env, dir: dir}
	if err := demo.train(ctx, corpus); err != nil {
		return err
	}
	checkout := corpus.Checkouts[0]
	if err := demo.decideEdit(ctx, checkout, "README.md", "# A reworded readme\n", "all"); err != nil {
		return err
	}
	if err := demo.decideEdit(ctx, checkout, "shop/part0.py", "LIMIT = -1\n", "dependencies"); err != nil {
		return err
	}
	return demo.catchFault(ctx)
}

func (d demo) path(name string) string { return filepath.Join(d.dir, name) }

// train goes from the tables of builds and tests to a bundle.
func (d demo) train(ctx context.Context, corpus synthetic.Corpus) error {
	data := d.path("data")
	for _, args := range [][]string{
		{"import", "travistorrent", corpus.Builds, "--out", data},
		{"mine", data, "--repos", corpus.Repos},
		{"features", data, "--out", d.path("features.parquet")},
		{"eval", data, "--no-guards", "--out", d.path("results")},
		append([]string{"import", "tests", "--out", data}, corpus.Tests...),
		{"eval", data, "--no-guards", "--technique", "cisave,prio,theoselect", "--out", d.path("test-results")},
		{"train", data, "--out", d.path("bundle")},
	} {
		if err := d.run(ctx, Command, args...); err != nil {
			return err
		}
	}
	return nil
}

// decideEdit replaces a file's content, and decides that change with the demo's bundle.
func (d demo) decideEdit(ctx context.Context, checkout, file, content, selection string) error {
	fmt.Fprintf(d.env.Stdout, "\nIn a pull request, %s is edited.", file)
	if err := os.WriteFile(filepath.Join(checkout, file), []byte(content), 0o666); err != nil {
		return err
	}
	return d.run(ctx, ci.Command, "decide", "-C", checkout, "--base", "main", "--pull-request", "1",
		"--model", d.path("bundle"), "--recall", "0.8", "--select", selection)
}

func (d demo) run(ctx context.Context, program cli.Program, args ...string) error {
	return d.expect(ctx, cli.ExitOK, program, args...)
}

// expect fails unless the command exits with the given code.
func (d demo) expect(ctx context.Context, code int, program cli.Program, args ...string) error {
	line := program(d.env).Name() + " " + strings.Join(args, " ")
	folder := filepath.Clean(d.dir) + string(filepath.Separator)
	fmt.Fprintf(d.env.Stdout, "\n$ %s\n", strings.ReplaceAll(line, folder, ""))
	if cli.Run(ctx, program, d.env, args...) != code {
		return fmt.Errorf("the demo stopped at: %s", line)
	}
	return nil
}
