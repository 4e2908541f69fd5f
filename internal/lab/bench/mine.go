//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const buildsHeader = "tr_build_id,gh_project_name,git_trigger_commit,git_branch," +
	"gh_build_started_at,tr_status,tr_duration\n"

// mineCommand returns a command that mines a repository afresh each time, and the number of its commits.
// Every commit gets a build, so that mine has as many to read as git log has.
func (b *bench) mineCommand(repository string) (command []string, commits int) {
	var table strings.Builder
	for commit := range strings.FieldsSeq(b.git(repository, "", "rev-list", "--all", "--reverse")) {
		commits++
		fmt.Fprintf(&table, "%d,p,%s,main,,passed,1\n", commits, commit)
	}
	data := b.path(fmt.Sprint("unmined-", commits))
	b.check(os.RemoveAll(data))
	b.writeFile(data+".csv", buildsHeader+table.String())
	b.writeFile(data+".tsv", "p\t"+repository)
	b.measure(b.lab, "import", "travistorrent", data+".csv", "--out", data)

	const script = `rm -rf "$1.copy" && cp -R "$1" "$1.copy" && exec "$0" mine "$1.copy" --repos "$1.tsv"`
	return []string{"sh", "-c", script, b.lab, data}, commits
}

// checkMined keeps a run that left commits out from passing for speed.
func (b *bench) checkMined(mined usage, commits int) {
	if !strings.Contains(mined.stdout, fmt.Sprintf("mined %d new", commits)) {
		b.check(fmt.Errorf("of %d commits, %s%s", commits, mined.stdout, mined.stderr))
	}
}

func (b *bench) mine() {
	const peer = "git log --all -p"
	repositories := b.repositories
	if len(repositories) == 0 {
		repositories = []string{b.project(b.sized(5000)).dir}
	}
	for _, repository := range repositories {
		command, commits := b.mineCommand(repository)
		gitLog := []string{"git", "-C", repository, "log", "--all", "-p", "--output=" + os.DevNull}
		medians := b.alternate(command, gitLog)
		ours := medians[0]
		theirs := medians[1]
		b.checkMined(ours, commits)

		work := fmt.Sprintf("mine, %s, %d commits", repositoryName(repository), commits)
		b.compare(figure{work, ours.Seconds}, figure{peer, theirs.Seconds}, seconds, 2)
		b.compare(figure{"  processor time", ours.CPUSeconds}, figure{peer, theirs.CPUSeconds}, seconds, noTarget)
	}
}

func repositoryName(path string) string { return filepath.Base(strings.TrimSuffix(path, "/.git")) }
