// Package synthetic generates small git repositories and build histories for
// the demo and for tests. Its failures follow rules written here, so figures
// measured on them say nothing about real savings.
package synthetic

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// Corpus is a generated set of projects.
type Corpus struct {
	// Builds is a TravisTorrent-like CSV file, and Repos the list for `mine`.
	Builds, Repos string
	// Checkouts holds each project's work tree, which is on its main branch.
	Checkouts []string
	// Tests holds each project's table of per-test results.
	Tests []string
}

// Generate writes projects, each with about the given number of builds, into dir.
func Generate(ctx context.Context, dir string, projects, builds int, seed uint64) (Corpus, error) {
	corpus := Corpus{Builds: filepath.Join(dir, "synthetic-builds.csv"), Repos: filepath.Join(dir, "synthetic-repos.tsv")}
	var rows, list strings.Builder
	rows.WriteString("tr_build_id,gh_project_name,git_trigger_commit,git_branch,gh_is_pr,gh_pull_req_num,gh_build_started_at,tr_status,tr_duration,tr_log_tests_failed\n")
	for p := range projects {
		name := fmt.Sprint("synthetic/project-", p+1)
		checkout := filepath.Join(dir, filepath.FromSlash(name))
		h := newHistory(rand.New(rand.NewPCG(seed, uint64(p))), builds)
		ids, err := importCommits(ctx, checkout, h.script.String(), h.commits)
		if err != nil {
			return corpus, err
		}
		for i, b := range h.builds {
			status := "passed"
			if b.failed {
				status = "failed"
			}
			fmt.Fprintf(&rows, "%d,%s,%s,main,%t,%d,%s,%s,%d,%s\n", i+1, name, ids[b.commit-1], b.pullRequest != 0, b.pullRequest,
				commitTime(b.commit).Format(time.DateTime), status, b.seconds, b.failedTest)
		}
		fmt.Fprintf(&list, "%s\t%s\n", name, name)
		tests := filepath.Join(dir, strings.ReplaceAll(name, "/", "+")+".csv")
		if err := os.WriteFile(tests, []byte(h.testResults()), 0o666); err != nil {
			return corpus, err
		}
		corpus.Checkouts = append(corpus.Checkouts, checkout)
		corpus.Tests = append(corpus.Tests, tests)
	}
	if err := os.WriteFile(corpus.Builds, []byte(rows.String()), 0o666); err != nil {
		return corpus, err
	}
	return corpus, os.WriteFile(corpus.Repos, []byte(list.String()), 0o666)
}

// Git runs git in a generated repository, without the user's settings, and returns its output.
func Git(ctx context.Context, dir, input string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = dir
	cmd.Stdin = strings.NewReader(input)
	cmd.Stderr = &stderr
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, stderr.String())
	}
	return strings.TrimSpace(string(out)), nil
}

// importCommits makes a repository from a fast-import script, and returns the IDs of its marks.
func importCommits(ctx context.Context, dir, script string, marks int) ([]string, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	if _, err := Git(ctx, dir, "", "init", "--quiet", "--initial-branch=main"); err != nil {
		return nil, err
	}
	for mark := 1; mark <= marks; mark++ {
		script += fmt.Sprintf("get-mark :%d\n", mark)
	}
	ids, err := Git(ctx, dir, script, "fast-import", "--quiet")
	if err != nil {
		return nil, err
	}
	_, err = Git(ctx, dir, "", "reset", "--quiet", "--hard")
	return strings.Fields(ids), err
}
