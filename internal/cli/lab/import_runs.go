package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/githubruns"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/sqlite"
	"github.com/cisave/cisave/internal/job"
)

func importGitHubCommand(env cli.Env) *cobra.Command {
	var importer githubruns.Importer
	var out, place, suite string
	var format cli.Format
	cmd := &cobra.Command{
		Use:   "github FILE... [--out DATA] [--history STORE]",
		Short: "Import saved GitHub Actions runs into a dataset, or seed a store with them",
		Long: `Each file is the output of gh run list --json, or pages of the REST API's list of
workflow runs. The workflows of one commit become one build. Seeded runs teach
cisave what has been failing, but are never a base.`,
		Args: cobra.MinimumNArgs(1),
		RunE: cli.Action(func(ctx context.Context, files []string) error {
			for _, file := range files {
				if err := importer.Read(file); err != nil {
					return err
				}
			}
			projects, summary := importer.Projects()
			if len(projects) == 0 {
				printGitHubImport(env.Stderr, summary)
				return errors.New("no build is left to import; nothing was changed")
			}
			if err := seed(ctx, place, suite, projects); err != nil {
				return err
			}
			if out != "" {
				if _, err := store.Dataset(out).AddBuilds(projects); err != nil {
					return err
				}
			}
			return cli.Print(env, format, summary, printGitHubImport)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&out, "out", "", "the dataset's folder")
	flags.StringVar(&place, "history", "", "a store to seed, such as .cisave")
	flags.StringVar(&suite, "suite", "", "the named suite that the seeded runs teach (default: every suite)")
	flags.StringVar(&importer.Project, "project", "", "the project's name (default: the runs' repository)")
	flags.StringArrayVar(&importer.Workflows, "workflow", nil, "keep only the workflow of this name; may be repeated")
	cli.FormatFlag(cmd, &format)
	cmd.MarkFlagsOneRequired("out", "history")
	return cmd
}

func seed(ctx context.Context, place, suiteName string, projects []*datasets.Project) error {
	if place == "" {
		return nil
	}
	if len(projects) > 1 {
		return fmt.Errorf("a store is for one repository, and these runs are from %q and %q", projects[0].Name, projects[1].Name)
	}
	var suite history.Suite
	if suiteName != "" {
		suite = job.NamedSuite(suiteName)
	}
	seeded, err := sqlite.Create(ctx, place)
	if err != nil {
		return err
	}
	defer seeded.Close()
	_, err = seeded.AddAll(ctx, history.Seeds(projects[0], suite))
	return err
}

func printGitHubImport(out io.Writer, s githubruns.Summary) {
	fmt.Fprintf(out, "read %d runs\ndropped %d repeats, %d of other workflows, %d that no change started, and %d without a verdict\n",
		s.Runs, s.Repeats, s.OtherWorkflows, s.OtherEvents, s.NoVerdict)
	fmt.Fprintf(out, "kept %d builds, %d failed, merging %d further runs into them; workflows: %q\n", s.Builds, s.Failed, s.Merged, s.Workflows)
	if s.Retried > 0 {
		fmt.Fprintf(out, "%d runs were retried, and only the retry was saved, so some failures may be missing\n", s.Retried)
	}
}

func importHistoryCommand(env cli.Env) *cobra.Command {
	var out, project, suite string
	var format cli.Format
	cmd := &cobra.Command{
		Use:   "history STORE... --project NAME --out DATA",
		Short: "Import the full runs that cisave has recorded",
		Long:  "The suites of one commit become one build. Runs that were reduced have no outcome to learn from, and are left out.",
		Args:  cobra.MinimumNArgs(1),
		RunE: cli.Action(func(ctx context.Context, places []string) error {
			runs, log, err := readStores(ctx, places)
			if err != nil {
				return err
			}
			runs = slices.DeleteFunc(runs, func(run history.Run) bool {
				return suite != "" && run.Suite.Label != suite && !strings.HasPrefix(run.Suite.ID, suite)
			})
			imported, export := history.AsProject(project, runs, log)
			if imported == nil {
				printHistoryImport(env.Stderr, export)
				return errors.New("no build is left to import; the dataset was not changed")
			}
			if _, err := store.Dataset(out).AddBuilds([]*datasets.Project{imported}); err != nil {
				return err
			}
			return cli.Print(env, format, export, printHistoryImport)
		}),
	}
	cmd.Flags().StringVar(&out, "out", "", "the dataset's folder")
	cmd.Flags().StringVar(&project, "project", "", "the project's name in the dataset")
	cmd.Flags().StringVar(&suite, "suite", "", "keep only this suite: its name, or the digits that end its label in cisave status")
	cli.FormatFlag(cmd, &format)
	cli.Require(cmd, "out", "project")
	return cmd
}

// readStores returns each run once, however many stores hold it.
func readStores(ctx context.Context, places []string) (all []history.Run, log history.FileLog, err error) {
	for _, place := range places {
		opened, err := sqlite.Open(ctx, place)
		if err != nil {
			return nil, log, err
		}
		runs, err := opened.Runs(ctx)
		files, filesErr := opened.FileLog(ctx, history.Suite{})
		opened.Close()
		err = cmp.Or(err, filesErr)
		if err != nil {
			return nil, log, err
		}
		log.Add(files)
		all = append(all, runs...)
	}
	slices.SortFunc(all, func(a, b history.Run) int { return strings.Compare(a.ID, b.ID) })
	return slices.CompactFunc(all, func(a, b history.Run) bool { return a.ID == b.ID }), log, nil
}

func printHistoryImport(out io.Writer, e history.Export) {
	fmt.Fprintf(out, "dropped %d reduced builds, %d of uncommitted work, and %d that were seeded\n", e.Reduced, e.Uncommitted, e.Seeded)
	fmt.Fprintf(out, "kept %d builds, %d failed, merging %d further suites into them\n", e.Builds, e.Failed, e.Merged)
}
