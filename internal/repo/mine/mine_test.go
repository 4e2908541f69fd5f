package mine

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/lab/synthetic"
	"github.com/cisave/cisave/internal/repo/git"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

type files = gittest.Files

func open(t *testing.T, r *gittest.Repo) *git.Repo {
	t.Helper()
	return testenv.Must(git.Open(t.Context(), r.Dir))(t)
}

func ignoreProgress() error { return nil }

// mined returns the commits that are mined for a project with a build of each given commit.
func mined(t *testing.T, r *gittest.Repo, built ...string) map[string]*datasets.Commit {
	t.Helper()
	project := &datasets.Project{Commits: map[string]*datasets.Commit{}}
	for _, id := range built {
		project.Builds = append(project.Builds, datasets.Build{Commit: id})
	}
	testenv.Must(Project(t.Context(), open(t, r), project, ignoreProgress))(t)
	return project.Commits
}

// The expected values were worked by hand.
func TestFactsOfACommit(t *testing.T) {
	r := gittest.New(t)
	day := func(n int) time.Time { return time.Date(2024, 1, 1+n, 0, 0, 0, 0, time.UTC) }
	r.Commit("Start", files{
		"app/a.py":        "x = 1\n",
		"app/b.py":        "from . import a\n",
		"tests/test_b.py": "import app.b\ndef test_b(): pass\n",
	})
	r.Now = day(50)
	r.Author = "b@example.invalid"
	r.Commit("Second", files{"app/a.py": "x = 2\ny = 3\n"})
	r.Now = day(58)
	r.Author = "A@example.invalid"
	r.Commit("Docs", files{"old name.md": "one\n"})
	r.Now = day(60)
	head := r.Commit("Fix the Limit [skip ci]\n\nSigned-off-by: Some One <a@example.invalid>",
		files{"app/a.py": "x = 2\ny = 3\n# why\n", "old name.md": gittest.Deleted, "né\tw.md": "one\n"})
	r.Commit("A later commit, which must not count", files{"app/a.py": "x = 9\n"})

	got := mined(t, r, head)[head]
	want := &datasets.Commit{
		ID:         head,
		Tree:       r.Git("rev-parse", head+"^{tree}"),
		Time:       day(60),
		Author:     Pseudonym("a@example.invalid"),
		Commits:    1,
		Terms:      []string{"fix", "the", "limit"},
		MarkedSkip: true,
		Files: []*datasets.FileChange{
			{
				Path:            "app/a.py",
				Kind:            datasets.Source,
				Edit:            datasets.Comments,
				Added:           1,
				CodeLinesBefore: 2,
				UsedByTest:      true,
			},
			{Path: "né\tw.md", Kind: datasets.Doc, Edit: datasets.Content, Added: 1},
			{Path: "old name.md", Kind: datasets.Doc, Edit: datasets.Content, Deleted: 1},
		},
		Reach: []datasets.Reach{{Test: &datasets.TestFile{Path: "tests/test_b.py", Cases: 1}, Distance: 2}},
		Size:  datasets.ProjectSize{SourceLines: 3, TestLines: 2, TestFiles: 1, TestCases: 1},
		Ancestry: &datasets.Ancestry{
			ProjectDays:            60,
			FileChanges:            3,
			FileChanges3:           1,
			FileChanges14:          2,
			FileChanges56:          2,
			FileAuthors:            2,
			FileIdleDays:           (10 + 2) / 2,
			AuthorCommits:          2,
			AuthorSubsystemCommits: 2,
			AuthorRecentCommits:    365.0/425 + 365.0/367,
			TeamSize:               2,
		},
	}
	options := cmp.Options{
		cmpopts.IgnoreTypes(datasets.Entry{}),
		cmpopts.IgnoreFields(datasets.Commit{}, "Parents"),
		cmpopts.EquateApprox(0, 1e-12),
	}
	if diff := cmp.Diff(want, got, options); diff != "" {
		t.Error(diff)
	}
}

func TestMergeCountsWhatItBringsIn(t *testing.T) {
	r := gittest.New(t)
	r.Commit("Start", files{"a": "1"})
	r.Git("checkout", "-qb", "topic")
	r.Commit("One [ci full]", files{"b": "1"})
	r.Git("checkout", "-q", "main")
	r.Commit("Elsewhere", files{"c": "1"})
	r.Git("checkout", "-q", "topic")
	r.Merge("main")
	r.Commit("Two", files{"d": "1"})
	r.Git("checkout", "-q", "main")
	merge := r.Merge("topic")

	got := mined(t, r, merge)[merge]
	if got.Commits != 4 || !got.MarkedFull {
		t.Errorf("the merge has %d commits and full=%t; want 4 and true", got.Commits, got.MarkedFull)
	}
	if len(got.Files) != 2 || got.Files[0].Path != "b" || got.Files[1].Path != "d" {
		t.Errorf("the merge changes %+v, want b and d", got.Files)
	}
	if !math.IsNaN(got.Ancestry.FileIdleDays) {
		t.Errorf("new files have been idle for %v days", got.Ancestry.FileIdleDays)
	}
}

func TestMissingObjectsSpoilOnlyTheirCommits(t *testing.T) {
	r := gittest.New(t)
	first := r.Commit("Start", files{"a.py": "x = 1\n"})
	second := r.Commit("Big file", files{"big.bin": strings.Repeat("gone", 100)})
	third := r.Commit("After", files{"a.py": "x = 2\n"})
	partial := r.Clone("--bare", "--filter=blob:limit=100")
	r.RemoveObject("HEAD:big.bin")

	const unknown = "0123456789012345678901234567890123456789"
	for _, repo := range []*gittest.Repo{r, partial} {
		commits := mined(t, repo, first, second, third, unknown, "--all", "HEAD", "")
		if len(commits) != 3 {
			t.Fatalf("mined %d commits, want 3", len(commits))
		}
		if commits[first].Incomplete || !commits[second].Incomplete || commits[third].Incomplete {
			t.Errorf("got %+v, want only the second commit to be incomplete", commits)
		}
		if added := commits[third].Files[0].Added; added != 1 {
			t.Errorf("the third commit adds %d lines, want 1", added)
		}
	}
}

func TestModesAndLinksAreNeverCosmetic(t *testing.T) {
	r := gittest.New(t)
	r.Commit("Start", files{"run.py": "x = 1\n"})
	testenv.Check(t, os.Chmod(filepath.Join(r.Dir, "run.py"), 0o700))
	testenv.Check(t, os.Symlink("src", filepath.Join(r.Dir, "notes.md")))
	head := r.Commit("Modes", nil)
	changed := mined(t, r, head)[head].Files
	if changed[0].Kind != datasets.Other || changed[1].Edit != datasets.Content {
		t.Errorf("the link is %s and the mode change is edit %d", changed[0].Kind, changed[1].Edit)
	}
}

func TestShallowCloneHasNoAncestry(t *testing.T) {
	r := gittest.New(t)
	r.Commit("One", files{"a": "1"})
	boundary := r.Commit("Two", files{"a": "2"})
	head := r.Commit("Three", files{"a": "3"})
	commits := mined(t, r.Clone("--depth=2"), boundary, head)
	if !commits[boundary].Incomplete || commits[head].Incomplete || commits[head].Ancestry != nil {
		t.Errorf("boundary %+v, head %+v", commits[boundary], commits[head])
	}
}

func syntheticRepo(t *testing.T, builds int) (*git.Repo, []*datasets.Commit) {
	t.Helper()
	corpus := testenv.Must(synthetic.Generate(t.Context(), t.TempDir(), 1, builds, 1))(t)
	repo := testenv.Must(git.Open(t.Context(), corpus.Checkouts[0]))(t)
	return repo, testenv.Must(Branch(t.Context(), repo))(t)
}

func TestEachBlobIsScannedOnce(t *testing.T) {
	r := gittest.New(t)
	r.Commit("Start", files{"a.py": "x = 1\n", "copy/a.py": "x = 1\n", "notes.md": "unread"})
	r.Commit("Edit", files{"a.py": "x = 2\n"})
	head := r.Commit("Revert and move", files{"a.py": gittest.Deleted, "b.py": "x = 1\n"})
	miner := testenv.Must(minerOfAncestors(t.Context(), open(t, r), []string{head}))(t)
	testenv.Must(miner.mineAll(t.Context(), miner.log.everyCommit()))(t)
	if miner.blobs.scanCount != 2 {
		t.Errorf("scanned %d blobs, want 2", miner.blobs.scanCount)
	}
}

func TestAFileFirstReadOnlyForItsLinksCanBeComparedLater(t *testing.T) {
	r := gittest.New(t)
	r.Commit("Start", files{"a.py": "x = 1\n"})
	first := r.Commit("Add a note", files{"notes.md": "text"})
	second := r.Commit("Explain", files{"a.py": "x = 1  # One.\n"})
	miner := testenv.Must(minerOfAncestors(t.Context(), open(t, r), []string{second}))(t)
	testenv.Must(miner.mineAll(t.Context(), targets{first: nil}))(t)
	commits := testenv.Must(miner.mineAll(t.Context(), targets{second: nil}))(t)
	if edit := commits[0].Files[0].Edit; edit != datasets.Comments {
		t.Errorf("the edit is %v, want one of comments", edit)
	}
}

// A commit's facts must not depend on what else is mined, or in what order:
// CI mines it alone, and an interrupted run mines it later.
func TestInterruptedMiningResumesToTheSameFacts(t *testing.T) {
	repo, whole := syntheticRepo(t, batchSize+200)
	project := &datasets.Project{Commits: map[string]*datasets.Commit{}}
	for _, commit := range whole {
		project.Builds = append(project.Builds, datasets.Build{Commit: commit.ID})
	}
	interruption := errors.New("interrupted")
	done, err := Project(t.Context(), repo, project, func() error { return interruption })
	if !errors.Is(err, interruption) || done != batchSize {
		t.Fatalf("mined %d commits, then: %v", done, err)
	}
	for _, want := range []int{len(whole) - batchSize, 0} {
		done := testenv.Must(Project(t.Context(), repo, project, ignoreProgress))(t)
		if done != want {
			t.Fatalf("resuming mined %d commits, want %d", done, want)
		}
	}
	for i, commit := range whole {
		got := project.Commits[commit.ID]
		if i%50 == 0 {
			alone := &datasets.Project{Builds: project.Builds[i : i+1], Commits: map[string]*datasets.Commit{}}
			testenv.Must(Project(t.Context(), repo, alone, ignoreProgress))(t)
			got = alone.Commits[commit.ID]
		}
		if !cmp.Equal(commit, got, cmpopts.EquateNaNs()) {
			t.Fatal(cmp.Diff(commit, got, cmpopts.EquateNaNs()))
		}
	}
}

func TestCommitsBetweenBuildsAreMined(t *testing.T) {
	r := gittest.New(t)
	var ids []string
	for i := range 5 {
		ids = append(ids, r.Commit("Step", files{"a": fmt.Sprint(i)}))
	}
	commits := mined(t, r, ids[1], ids[3])
	var got []bool
	for _, id := range ids {
		got = append(got, commits[id] != nil)
	}
	if want := []bool{false, true, true, true, false}; !slices.Equal(got, want) {
		t.Errorf("mined %v, want %v", got, want)
	}
}

func TestTermsHideTheSkipMarker(t *testing.T) {
	for _, message := range []string{
		"Typo [ci skip]",
		"[SKIP CI] typo",
		"typo [ci-skip]",
		"typo (skip_ci)",
		"typo [ ci skip ] see https://x.invalid/ci",
	} {
		got := terms(message)
		if slices.Contains(got, "ci") || slices.Contains(got, "skip") || got[0] != "typo" {
			t.Errorf("%q gives %q", message, got)
		}
	}
}
