package git

import (
	"strings"
	"testing"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

// plainFile returns the entry of a revision such as HEAD:a.
func plainFile(repo *gittest.Repo, revision string) datasets.Entry {
	return datasets.Entry{Mode: 0o100644, Blob: repo.Git("rev-parse", revision)}
}

// commitsOf returns the commits that lead to HEAD, oldest first.
func commitsOf(t *testing.T, repo *Repo) []*Commit {
	t.Helper()
	var commits []*Commit
	for _, commit := range testenv.Must(repo.Log(t.Context(), []string{"HEAD"}))(t) {
		commits = append(commits, &commit)
	}
	return commits
}

func TestDeltasAndLineCountsOfEachCommit(t *testing.T) {
	const oddPath = "né\tw \"name\""
	repo := gittest.New(t)
	repo.Git("config", "diff.renames", "true")
	root := repo.Commit("Start", files{"old": "1\n2\n", "text": "a\nb\n"})
	repo.Commit("Nothing", nil)
	repo.Commit("Change", files{"old": gittest.Deleted, oddPath: "1\n2\n", "text": "a\nB\nc\n", "z.bin": "\x00\n"})
	opened := open(t, repo)
	commits := commitsOf(t, opened)

	old := plainFile(repo, root+":old")
	text := plainFile(repo, root+":text")
	atRoot := []Delta{{Path: "old", New: old}, {Path: "text", New: text}}
	changed := []Delta{
		{Path: oddPath, New: old},
		{Path: "old", Old: old},
		{Path: "text", Old: text, New: plainFile(repo, "HEAD:text")},
		{Path: "z.bin", New: plainFile(repo, "HEAD:z.bin")},
	}
	checkEqual(t, testenv.Must(opened.Deltas(t.Context(), commits))(t), [][]Delta{atRoot, nil, changed})
	checkEqual(t, testenv.Must(opened.Diff(t.Context(), root, "HEAD^{tree}"))(t), changed)
	checkEqual(t, testenv.Must(opened.Tree(t.Context(), root))(t), atRoot)

	checkEqual(t, testenv.Must(opened.LineCounts(t.Context(), commits))(t), []map[string]LineCount{
		{"old": {Added: 2}, "text": {Added: 2}},
		nil,
		{oddPath: {Added: 2}, "old": {Deleted: 2}, "text": {Added: 2, Deleted: 1}, "z.bin": {}},
	})
}

func TestAMergeIsComparedWithItsFirstParent(t *testing.T) {
	repo := newMergedRepo(t)
	merge := &Commit{ID: repo.merge, Parents: []string{repo.fix, repo.topic}}
	deltas := testenv.Must(open(t, repo.Repo).Deltas(t.Context(), []*Commit{merge}))(t)
	checkEqual(t, deltas, [][]Delta{{{Path: "b", New: plainFile(repo.Repo, "HEAD:b")}}})
}

func TestASubmoduleIsListedEvenIfTheUserIgnoresIt(t *testing.T) {
	repo := gittest.New(t)
	repo.Commit("Start", nil)
	repo.Git("config", "diff.ignoreSubmodules", "all")
	repo.Git("update-index", "--add", "--cacheinfo", "160000,"+unknownID+",library")
	tree := repo.Git("write-tree")

	deltas := testenv.Must(open(t, repo).Diff(t.Context(), "HEAD", tree))(t)
	checkEqual(t, deltas, []Delta{{Path: "library", New: datasets.Entry{Mode: SubmoduleMode, Blob: unknownID}}})
}

// Without an error, a commit that git passed over would seem to change nothing.
func TestAMissingObjectIsNeverAnEmptyChange(t *testing.T) {
	repo := gittest.New(t)
	repo.Commit("Start", files{"a": "1\n"})
	opened := open(t, repo)
	commits := commitsOf(t, opened)

	if _, err := opened.Deltas(t.Context(), append(commits, &Commit{ID: unknownID})); err == nil {
		t.Error("an unknown commit is no error")
	}
	repo.RemoveObject("HEAD:a")
	repo.Write(files{"a": gittest.Deleted}) // git would read the file in place of its blob.
	_, err := opened.LineCounts(t.Context(), commits)
	if err == nil || !strings.HasPrefix(err.Error(), "git diff-tree: ") {
		t.Errorf("without a blob, got %v; want git's complaint", err)
	}
}
