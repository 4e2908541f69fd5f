//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// fresh times the least that a job can cost, on a runner without a cache: a change that no test needs.
func (b *bench) fresh() {
	for _, files := range []int{b.sized(700), b.sized(7000)} {
		b.freshRunner("a synthetic project", b.project(files).dir)
	}
	for _, repository := range b.repositories {
		b.freshRunner(repositoryName(repository), repository)
	}
}

func (b *bench) freshRunner(name, repository string) {
	checkout, store := b.editedDocument(repository)
	job := []string{"-C", checkout, "--suite", suiteName, "--pull-request", "1", "--history"}
	decide := append([]string{"env", "CISAVE_CACHE=off", b.cisave, "decide"}, append(job, store)...)
	// A second run of a commit would be a re-run, so each gets its own copy of the store.
	const runScript = `cp -R "$1/." "$2" && shift 2 && CISAVE_CACHE=off exec "$@" -- cat input.txt`
	copied := b.path("copied-history")
	run := append([]string{"sh", "-c", runScript, "sh", store, copied, b.cisave, "run"}, append(job, copied)...)
	git := []string{"sh", "-c", `cd "$0" && git status && git diff HEAD~`, checkout}

	medians := b.alternate(decide, run, git)
	if !strings.Contains(medians[0].stdout, "decision: skip") || !strings.Contains(medians[1].stderr, "skip") {
		b.check(fmt.Errorf("the edit in %s was not skipped: %s%s", name, medians[0].stdout, medians[1].stderr))
	}
	files := strings.Count(b.git(checkout, "", "ls-files"), "\n") + 1
	peer := figure{"git status and git diff", medians[2].milliseconds()}
	// The target is three times the peer's time, or 30 ms more than that time.
	target := max(3, 1+30/peer.value)
	work := fmt.Sprintf("decide without a cache, %s, %d files", name, files)
	b.compare(figure{work, medians[0].milliseconds()}, peer, milliseconds, target)
	b.compare(figure{"  run, with nothing to run", medians[1].milliseconds()}, peer, milliseconds, target)
}

// editedDocument returns a clone whose last commit edits only a document, and a store in which its parent has passed.
func (b *bench) editedDocument(repository string) (checkout, store string) {
	checkout = b.path("edited")
	store = b.path("edited-history")
	b.check(os.RemoveAll(checkout))
	b.check(os.RemoveAll(store))
	b.git(b.dir, "", "clone", "--quiet", "--shared", repository, checkout)

	b.commitFile(checkout, "input.txt", "The command reads only this.\n")
	b.commitFile(checkout, "NOTES.md", "One line.\n")
	b.measure(b.cisave, "run", "-C", checkout, "--suite", suiteName, "--history", store, "--", "cat", "input.txt")
	// One commit in twenty is an audit, which is not what is to be timed.
	for attempt := 0; b.err == nil && attempt < 10; attempt++ {
		b.commitFile(checkout, "NOTES.md", fmt.Sprintln("Another line,", attempt))
		decided := b.measure(b.cisave, "decide", "-C", checkout, "--suite", suiteName, "--history", store,
			"--pull-request", "1")
		if !strings.Contains(decided.stdout, "audit") {
			break
		}
	}
	b.settleIndex(checkout)
	return checkout, store
}

func (b *bench) commitFile(checkout, name, content string) {
	b.writeFile(filepath.Join(checkout, name), content)
	b.git(checkout, "", "add", "--force", name)
	b.git(checkout, "", "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "--quiet", "-m", "Change")
}
