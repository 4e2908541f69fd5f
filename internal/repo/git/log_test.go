package git

import (
	"testing"
	"time"

	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

// mergedRepo has a topic and a fix that both start at the root, and a merge whose first parent is the fix.
type mergedRepo struct {
	*gittest.Repo
	root, topic, fix, merge string
}

func newMergedRepo(t *testing.T) mergedRepo {
	t.Helper()
	repo := mergedRepo{Repo: gittest.New(t)}
	repo.root = repo.Commit("Start", files{"a": "1\n"})
	repo.Git("checkout", "--quiet", "-b", "topic")
	repo.Author = "b@example.invalid"
	repo.topic = repo.Commit("Café\n\nparent of nothing\ncommit to it", files{"b": "1\n"})
	repo.Author = "a@example.invalid"
	repo.Git("checkout", "--quiet", "main")
	repo.fix = repo.Commit("Fix", files{"a": "2\n"})
	repo.merge = repo.Merge("topic")
	return repo
}

func (r mergedRepo) treeOf(commit string) string { return r.Git("rev-parse", commit+"^{tree}") }

// topicTime is an hour after gittest's first commit.
var topicTime = time.Date(2024, time.January, 1, 1, 0, 0, 0, time.UTC)

func TestLog(t *testing.T) {
	repo := newMergedRepo(t)
	opened := open(t, repo.Repo)

	all := testenv.Must(opened.Log(t.Context(), []string{repo.merge}))(t)
	if len(all) != 4 || all[0].ID != repo.root || all[3].ID != repo.merge {
		t.Fatalf("got %+v, want four commits from the root to the merge", all)
	}
	checkEqual(t, all[3].Parents, []string{repo.fix, repo.topic})

	afterRoot := testenv.Must(opened.Log(t.Context(), []string{repo.topic, "^" + repo.root}))(t)
	checkEqual(t, afterRoot, []Commit{{
		ID:          repo.topic,
		Tree:        repo.treeOf(repo.topic),
		Parents:     []string{repo.root},
		Time:        topicTime.Unix(),
		AuthorEmail: "b@example.invalid",
		Message:     "Café\n\nparent of nothing\ncommit to it\n",
	}})

	checkEqual(t, testenv.Must(opened.Log(t.Context(), nil))(t), nil)
	if _, err := opened.Log(t.Context(), []string{unknownID}); err == nil {
		t.Error("an unknown tip is no error")
	}
}

func TestFirstParentsAndAncestors(t *testing.T) {
	repo := newMergedRepo(t)
	opened := open(t, repo.Repo)

	want := []Snapshot{
		{Commit: repo.merge, Tree: repo.treeOf(repo.merge)},
		{Commit: repo.fix, Tree: repo.treeOf(repo.fix)},
		{Commit: repo.root, Tree: repo.treeOf(repo.root)},
	}
	checkEqual(t, testenv.Must(opened.FirstParents(t.Context(), repo.merge, 10))(t), want)
	checkEqual(t, testenv.Must(opened.FirstParents(t.Context(), repo.merge, 1))(t), want[:2])

	checkEqual(t, opened.IsAncestor(t.Context(), repo.topic, repo.merge), true)
	checkEqual(t, opened.IsAncestor(t.Context(), repo.topic, repo.topic), true)
	checkEqual(t, opened.IsAncestor(t.Context(), repo.topic, repo.fix), false)
	checkEqual(t, opened.IsAncestor(t.Context(), unknownID, repo.merge), false)
}

func TestResolveCommitTakesOnlyCommits(t *testing.T) {
	repo := gittest.New(t)
	head := repo.Commit("Start", files{"a": "1\n"})
	repo.Git("tag", "--annotate", "--message", "Release", "v1")
	opened := open(t, repo)

	checkEqual(t, testenv.Must(opened.ResolveCommit(t.Context(), "v1"))(t), head)
	for _, revision := range []string{"absent", "--all", "HEAD^{tree}"} {
		if id, err := opened.ResolveCommit(t.Context(), revision); err == nil {
			t.Errorf("%s resolves to %s", revision, id)
		}
	}
}

func TestHeaderNamesTheParentsThatAShallowCloneLacks(t *testing.T) {
	repo := newMergedRepo(t)
	shallow := open(t, repo.Clone("--depth=1", "--branch=topic"))
	checkEqual(t, shallow.Shallow, true)

	logged := testenv.Must(shallow.Log(t.Context(), []string{repo.topic}))(t)
	checkEqual(t, logged[0].Parents, nil)
	header := testenv.Must(shallow.Header(t.Context(), repo.topic))(t)
	checkEqual(t, header, Header{
		Snapshot:    Snapshot{Commit: repo.topic, Tree: repo.treeOf(repo.topic)},
		Parents:     []string{repo.root},
		CommittedAt: topicTime,
		Message:     "Café\n\nparent of nothing\ncommit to it",
		AuthorEmail: "b@example.invalid",
	})
}

func TestOddCommitTimesStayInRange(t *testing.T) {
	checkEqual(t, timeIn("A <a@example.invalid> never +0000").Year(), 1970)
	checkEqual(t, timeIn("A <a@example.invalid> 99999999999999 +0000").Year(), 2514)
}

func TestAScratchViewMergesWithoutWritingToTheRepository(t *testing.T) {
	repo := newMergedRepo(t)
	conflicting := repo.Commit("Conflict", files{"a": "3\n"})
	scratch := openScratch(t, repo.Repo)

	tree := testenv.Must(scratch.MergeTree(t.Context(), repo.fix, repo.topic))(t)
	checkEqual(t, tree, repo.treeOf(repo.merge))
	id := testenv.Must(scratch.NewCommit(t.Context(), tree, topicTime, repo.fix, repo.topic))(t)
	checkEqual(t, testenv.Must(scratch.Header(t.Context(), id))(t), Header{
		Snapshot:    Snapshot{Commit: id, Tree: tree},
		Parents:     []string{repo.fix, repo.topic},
		CommittedAt: topicTime,
		AuthorEmail: "b@example.invalid",
	})
	checkEqual(t, testenv.Must(open(t, repo.Repo).Objects(t.Context(), []string{id}))(t), nil)

	// This commit and the fix both edit the root's file.
	rival := testenv.Must(scratch.NewCommit(t.Context(), repo.treeOf(conflicting), topicTime, repo.root))(t)
	if _, err := scratch.MergeTree(t.Context(), repo.fix, rival); err == nil {
		t.Error("a conflict is no error")
	}
}
