// Package lab wires the commands of cisave-lab, the program for offline work.
package lab

import (
	"os"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/lab/workers"
)

// Command returns the root command.
func Command(env cli.Env) *cobra.Command {
	imports := cli.Group("import", "Add build or test records to a dataset",
		importBuildsCommand(env),
		importTravisTorrentCommand(env),
		importTestsCommand(env),
		importChangesCommand(env),
		importFeaturesCommand(env),
		importGitHubCommand(env),
		importHistoryCommand(env),
	)
	return cli.Group("cisave-lab", "Import build histories, and train and evaluate cisave's models",
		demoCommand(env),
		imports,
		mineCommand(env),
		featuresCommand(env),
		trainCommand(env),
		fitCommand(env),
		evalCommand(env),
		studyCommand(env),
		workerCommand(env),
		faultsCommand(env),
		cli.Group("model", "Convert and inspect models", modelImportCommand(env), modelShowCommand(env)),
	)
}

// progress returns a function to call, from any thread, after each of total
// steps. It draws a bar only on a terminal.
func progress(env cli.Env, what string, total int) (step func()) {
	if file, isFile := env.Stderr.(*os.File); !isFile || !term.IsTerminal(int(file.Fd())) {
		return func() {}
	}
	bar := progressbar.NewOptions(total,
		progressbar.OptionSetWriter(env.Stderr),
		progressbar.OptionSetDescription(what),
		progressbar.OptionShowCount(),
		progressbar.OptionClearOnFinish(),
		progressbar.OptionSetRenderBlankState(true),
	)
	return func() { _ = bar.Add(1) }
}

func seedFlag(cmd *cobra.Command, seed *uint64) {
	cmd.Flags().Uint64Var(seed, "seed", 1, "seeds every random choice")
}

// loadDataset reads what a filter keeps of a dataset, and says what mining has left undone.
func loadDataset(env cli.Env, dir string, filter datasets.Filter) ([]*datasets.Project, error) {
	return loadFor(env, dir, filter, workers.Cluster{})
}

// loadFor is like loadDataset, but packs the projects if workers are to do the tasks.
func loadFor(env cli.Env, dir string, filter datasets.Filter, cluster workers.Cluster) ([]*datasets.Project, error) {
	load := store.Dataset(dir).LoadSome
	if cluster.Address != "" {
		load = store.Dataset(dir).LoadPacked
	}
	projects, err := load(filter)
	if err != nil {
		return nil, err
	}
	noteUnmined(env, projects)
	return projects, nil
}

func noteUnmined(env cli.Env, projects []*datasets.Project) {
	var coverage datasets.Coverage
	for _, project := range projects {
		// Tests can be judged by their history alone, and some histories have no commits to mine.
		if project.IsMined() || !project.HasTestResults() {
			coverage.Add(project)
		}
	}
	if unmined := coverage.Builds - coverage.MinedBuilds; unmined > 0 {
		const text = "%d of %d builds have no facts from git, so they teach no model and are in no figure; " +
			"`cisave-lab mine` adds the facts"
		env.Notef(text, unmined, coverage.Builds)
	}
	if coverage.UntriedNames > 0 {
		const text = "%d failed tests were imported after mining; run `cisave-lab mine` again to find their files"
		env.Notef(text, coverage.UntriedNames)
	}
}
