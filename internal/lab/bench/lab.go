//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/internal/atomicfile"
	"github.com/cisave/cisave/internal/repo/mine"
)

const buildsHeader = "tr_build_id,gh_project_name,git_trigger_commit,git_branch,gh_build_started_at,tr_status,tr_duration\n"

// mineCommand gives every commit a build, so that mine has as many to read as git log has. It starts afresh each time.
func (b *bench) mineCommand(repository string) (command []string, commits int) {
	var table strings.Builder
	for commit := range strings.FieldsSeq(b.git(repository, "", "rev-list", "--all", "--reverse")) {
		commits++
		fmt.Fprintf(&table, "%d,p,%s,main,,passed,1\n", commits, commit)
	}
	data := b.path(fmt.Sprint("unmined-", commits))
	b.check(os.RemoveAll(data))
	b.check(os.WriteFile(data+".csv", []byte(buildsHeader+table.String()), 0o666))
	b.check(os.WriteFile(data+".tsv", []byte("p\t"+repository), 0o666))
	b.measure(b.lab, "import", "travistorrent", data+".csv", "--out", data)
	return []string{"sh", "-c", `rm -rf "$1.copy" && cp -R "$1" "$1.copy" && exec "$0" mine "$1.copy" --repos "$1.tsv"`, b.lab, data}, commits
}

func (b *bench) checkMined(used usage, commits int) {
	if !strings.Contains(used.stdout, fmt.Sprintf("mined %d new", commits)) {
		b.check(fmt.Errorf("of %d commits, %s%s", commits, used.stdout, used.stderr))
	}
}

func (b *bench) mine() {
	repositories := b.repositories
	if len(repositories) == 0 {
		repositories = []string{b.project(b.sized(5000)).dir}
	}
	for _, repository := range repositories {
		command, commits := b.mineCommand(repository)
		both := b.alternate(command, []string{"git", "-C", repository, "log", "--all", "-p", "--output=" + os.DevNull})
		used := both[0]
		peer := both[1]
		name := strings.TrimSuffix(strings.TrimSuffix(repository, "/.git"), "/repo")
		b.checkMined(used, commits)
		b.compare(fmt.Sprintf("mine, %s, %d commits", filepath.Base(name), commits), used.Seconds, "git log --all -p", peer.Seconds, "s", 2)
		b.compare("  processor time", used.CPUSeconds, "git log --all -p", peer.CPUSeconds, "s", none)
	}
}

func (b *bench) eval() {
	if b.corpus == "" {
		fmt.Fprintln(b.results, "eval: left out, without -data\t\t\t\t\t")
		return
	}
	corpus := store.Dataset(b.corpus)
	projects, err := corpus.Projects()
	b.check(err)
	evaluate := func(data store.Dataset) usage {
		return b.measure(b.lab, "eval", string(data), "--no-guards", "--out", b.path("results"))
	}
	// Projects differ so much in size that no one tenth stands for the rest.
	var tenths []float64
	for first := range 10 {
		tenths = append(tenths, evaluate(b.tenthOf(corpus, projects, first)).Seconds)
	}
	whole := evaluate(corpus)
	b.compare(fmt.Sprintf("eval, %d projects", len(projects)), whole.Seconds, "a tenth of them, on average", stat.Mean(tenths, nil), "s", 12)
	b.compare("  the same", whole.Seconds, "the quickest tenth", slices.Min(tenths), "s", none)
	b.compare("  the same", whole.Seconds, "the slowest", slices.Max(tenths), "s", none)
	b.compare("  its memory", whole.Megabytes, "the limit", 4000, "MB", 1)
}

func (b *bench) tenthOf(corpus store.Dataset, projects []*datasets.Project, first int) store.Dataset {
	tenth := store.Dataset(b.path("tenth"))
	b.check(os.RemoveAll(string(tenth)))
	var few []*datasets.Project
	for p := first; p < len(projects); p += 10 {
		project := *projects[p]
		b.check(corpus.Complete(&project))
		b.check(tenth.WriteCommits(&project, mine.Version))
		few = append(few, &project)
	}
	_, err := tenth.AddBuilds(few)
	b.check(err)
	return tenth
}

// importCommand starts from an empty dataset each time.
func (b *bench) importCommand(builds int) []string {
	file := b.generate(fmt.Sprint("builds-", builds, ".csv"), func(path string) error {
		return atomicfile.Write(path, func(w io.Writer) error {
			out := bufio.NewWriter(w)
			fmt.Fprint(out, buildsHeader)
			for i := range builds {
				fmt.Fprintf(out, "%d,project-%d,%040x,main,2020-01-02 03:04:05,%s,%d\n", i+1, i/2000, uint64(i)*0x9e3779b97f4a7c15, []string{"passed", "failed"}[i%7/6], 60+i%600)
			}
			return out.Flush()
		})
	})
	return []string{"sh", "-c", `rm -rf "$2" && exec "$0" import travistorrent "$1" --out "$2"`, b.lab, file, b.path(fmt.Sprint("imported-", builds))}
}

func (b *bench) scale() {
	grows := func(work string, small, large usage) {
		b.compare(work, large.Seconds, "a tenth of that", small.Seconds, "s", 10)
		b.compare("  its memory", large.Megabytes, "a tenth of that", small.Megabytes, "MB", 10)
	}
	builds := b.sized(200_000)
	imported := b.alternate(b.importCommand(builds), b.importCommand(10*builds))
	grows(fmt.Sprintf("import, %d builds", 10*builds), imported[0], imported[1])

	small := b.project(b.sized(5000))
	large := b.project(10 * b.sized(5000))
	mineSmall, _ := b.mineCommand(small.dir)
	mineLarge, commits := b.mineCommand(large.dir)
	mined := b.alternate(mineSmall, mineLarge)
	b.checkMined(mined[1], commits)
	grows(fmt.Sprintf("mine, %d files, %d commits", large.files, commits), mined[0], mined[1])

	const casesPerFile = 10
	runs := b.sized(100)
	decided := b.alternate(b.decideCommand(small, runs, casesPerFile), b.decideCommand(large, runs, casesPerFile))
	b.checkPlan(decided[1], large)
	grows(fmt.Sprintf("decide, %d files, %d tests", large.files, casesPerFile*large.tests), decided[0], decided[1])
}
