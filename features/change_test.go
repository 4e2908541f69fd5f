package features

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/cisave/cisave/datasets"
)

// editThenDelete returns a commit that n tests reach, the first from farthest away, and one that deletes every second.
func editThenDelete(n int) (commit, deletion *datasets.Commit) {
	commit = &datasets.Commit{}
	deletion = &datasets.Commit{}
	for i := range n {
		test := &datasets.TestFile{Path: fmt.Sprintf("test_%06d.py", i)}
		commit.Reach = append(commit.Reach, datasets.Reach{Test: test, Distance: (n - i) / 2})
		if i%2 == 1 {
			deleted := &datasets.FileChange{Path: test.Path, Kind: datasets.Test, Old: datasets.Entry{Mode: 0o100644}}
			deletion.Files = append(deletion.Files, deleted)
		}
	}
	return commit, deletion
}

func TestDeletedTestsLeaveOnlyTheLaterChange(t *testing.T) {
	commit, deletion := editThenDelete(4)
	all := slices.Clone(commit.Reach)
	earlier := Fold(commit)
	later := earlier.With(deletion)
	if !slices.Equal(later.Reach, []datasets.Reach{all[0], all[2]}) {
		t.Errorf("after the deletion, the change reaches %v, want the first and third of %v", later.Reach, all)
	}
	if !slices.Equal(earlier.Reach, all) {
		t.Errorf("the earlier change now reaches %v, want %v", earlier.Reach, all)
	}
}

func candidatePositions(change *Change) []int {
	var positions []int
	for candidate := range (&Extracted{Change: change}).Candidates(&History{}, time.Time{}) {
		positions = append(positions, candidate.Reach)
	}
	return positions
}

func TestCandidatesComeNearestFirstAndThenByPath(t *testing.T) {
	commit, _ := editThenDelete(6)
	got := candidatePositions(Fold(commit))
	want := []int{5, 3, 4, 1, 2, 0}
	if !slices.Equal(got, want) {
		t.Errorf("the candidates come in the order %v, want %v", got, want)
	}
}

func BenchmarkDeletingManyTests(b *testing.B) {
	commit, deletion := editThenDelete(20000)
	for b.Loop() {
		Fold(commit, deletion)
	}
}

func BenchmarkCandidatesOfALongChain(b *testing.B) {
	commit, _ := editThenDelete(20000)
	for b.Loop() {
		candidatePositions(Fold(commit))
	}
}

func TestADeletedTestLeavesTheChange(t *testing.T) {
	deletion := edit("test/shop/CartTest.java", datasets.Test, "t", "", 0, 9)
	after := twoCommits().With(&datasets.Commit{Files: []*datasets.FileChange{deletion}})
	if len(after.Reach) != 1 || after.Reach[0].Test.Path != "test/web/PageTest.java" {
		t.Errorf("the change reaches %v", after.Reach)
	}
}
