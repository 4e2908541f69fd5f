// Package synthetic generates small git repositories and build histories, for the demo and for tests.
// Its failures follow rules that are written here, so figures measured on them say nothing about real savings.
//
// Start with [Generate].
package synthetic

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

// Corpus holds the paths of a generated set of projects.
type Corpus struct {
	// Builds is a CSV file with the columns of TravisTorrent.
	Builds string
	// Repos is the list of repositories for `cisave-lab mine`.
	Repos string
	// Checkouts holds each project's work tree, which is on its main branch.
	Checkouts []string
	// Tests holds each project's table of per-test results.
	Tests []string
}

// Generate writes projects into dir. Each has at least the given number of builds, and at most three more.
// The same seed gives the same files and the same commits.
func Generate(ctx context.Context, dir string, projects, builds int, seed uint64) (Corpus, error) {
	corpus := Corpus{
		Builds: filepath.Join(dir, "synthetic-builds.csv"),
		Repos:  filepath.Join(dir, "synthetic-repos.tsv"),
	}
	var buildsTable, reposList strings.Builder
	buildsTable.WriteString(buildsHeader)

	for p := range projects {
		name := fmt.Sprint("synthetic/project-", p+1)
		random := rand.New(rand.NewPCG(seed, uint64(p)))
		history := newHistory(random, builds)

		checkout := filepath.Join(dir, filepath.FromSlash(name))
		commitIDs, err := createRepository(ctx, checkout, history)
		if err != nil {
			return Corpus{}, err
		}
		testsPath := filepath.Join(dir, strings.ReplaceAll(name, "/", "+")+".csv")
		if err := writeFile(testsPath, testResultsTable(history.builds)); err != nil {
			return Corpus{}, err
		}

		buildsTable.WriteString(buildRows(name, history.builds, commitIDs))
		// The path of the repository, from the list's folder, is the same as the project's name.
		fmt.Fprintf(&reposList, "%s\t%s\n", name, name)
		corpus.Checkouts = append(corpus.Checkouts, checkout)
		corpus.Tests = append(corpus.Tests, testsPath)
	}

	if err := writeFile(corpus.Builds, buildsTable.String()); err != nil {
		return Corpus{}, err
	}
	if err := writeFile(corpus.Repos, reposList.String()); err != nil {
		return Corpus{}, err
	}
	return corpus, nil
}

func writeFile(path, content string) error {
	return os.WriteFile(path, []byte(content), 0o666)
}
