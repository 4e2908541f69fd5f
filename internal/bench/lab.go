//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/internal/atomicfile"
	"github.com/cisave/cisave/internal/mine"
)

const buildsHeader = "tr_build_id,gh_project_name,git_trigger_commit,git_branch,gh_build_started_at,tr_status,tr_duration\n"

// mineAll gives every commit a build, so that mine has as many to read as git log has.
func (b *bench) mineAll(repository string) (used usage, commits int) {
	var table strings.Builder
	for commit := range strings.FieldsSeq(b.git(repository, "", "rev-list", "--all", "--reverse")) {
		commits++
		fmt.Fprintf(&table, "%d,p,%s,main,,passed,1\n", commits, commit)
	}
	data := b.path("mined")
	b.check(os.RemoveAll(data))
	b.check(os.WriteFile(b.path("builds.csv"), []byte(buildsHeader+table.String()), 0o666))
	b.check(os.WriteFile(b.path("repos.tsv"), []byte("p\t"+repository), 0o666))
	b.measure(b.lab, "import", "travistorrent", b.path("builds.csv"), "--out", data)
	if used = b.measure(b.lab, "mine", data, "--repos", b.path("repos.tsv")); !strings.Contains(used.stdout, fmt.Sprintf("mined %d new", commits)) {
		b.check(fmt.Errorf("of %d commits, %s%s", commits, used.stdout, used.stderr))
	}
	return used, commits
}

func (b *bench) mine() {
	repositories := b.repositories
	if len(repositories) == 0 {
		repositories = []string{b.project(b.sized(5000)).dir}
	}
	for _, repository := range repositories {
		log := []string{"git", "-C", repository, "log", "--all", "-p", "--output=" + os.DevNull}
		b.measure(log...) // It warms the disk's cache for both.
		used, commits := b.mineAll(repository)
		peer, name := b.measure(log...), strings.TrimSuffix(strings.TrimSuffix(repository, "/.git"), "/repo")
		b.compare(fmt.Sprintf("mine, %s, %d commits", filepath.Base(name), commits), used.Seconds, "git log --all -p", peer.Seconds, "s", 2)
		b.compare("  processor time", used.CPUSeconds, "git log --all -p", peer.CPUSeconds, "s", none)
	}
}

func (b *bench) eval() {
	if b.corpus == "" {
		fmt.Fprintln(b.results, "eval: left out, without -data\t\t\t\t\t")
		return
	}
	corpus, tenth := store.Dataset(b.corpus), store.Dataset(b.path("tenth"))
	projects, err := corpus.Projects()
	b.check(err)
	b.check(os.RemoveAll(string(tenth)))
	var few []*datasets.Project
	var builds, fewBuilds int
	for p, project := range projects {
		if builds += len(project.Builds); p%10 == 0 {
			b.check(corpus.Complete(project))
			few, fewBuilds = append(few, project), fewBuilds+len(project.Builds)
			b.check(tenth.WriteCommits(project, mine.Version))
		}
	}
	_, err = tenth.AddBuilds(few)
	b.check(err)
	evaluate := func(data store.Dataset) usage {
		return b.measure(b.lab, "eval", string(data), "--no-guards", "--out", b.path("results"))
	}
	small, whole := evaluate(tenth), evaluate(corpus)
	b.compare(fmt.Sprintf("eval, %d projects, %d builds", len(projects), builds), whole.Seconds, fmt.Sprintf("every tenth, %d builds", fewBuilds), small.Seconds, "s", 12)
	b.compare("  for each build", 1000*whole.Seconds/float64(builds), "the same", 1000*small.Seconds/float64(fewBuilds), "ms", none)
	b.compare("  its memory", whole.Megabytes, "the limit", 4000, "MB", 1)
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

	small, large := b.project(b.sized(5000)), b.project(10*b.sized(5000))
	minedSmall, _ := b.mineAll(small.dir)
	minedLarge, commits := b.mineAll(large.dir)
	grows(fmt.Sprintf("mine, %d files, %d commits", large.files, commits), minedSmall, minedLarge)

	const casesPerFile = 10
	runs := b.sized(100)
	decided := b.alternate(b.decideCommand(small, runs, casesPerFile), b.decideCommand(large, runs, casesPerFile))
	b.checkPlan(decided[1], large)
	grows(fmt.Sprintf("decide, %d files, %d tests", large.files, casesPerFile*large.tests), decided[0], decided[1])
}
