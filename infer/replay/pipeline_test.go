package replay_test

import (
	"testing"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/internal/enginetest"
	"github.com/cisave/cisave/infer/replay"
)

// pushes is like pullRequest, but on the default branch. Each commit edits a file, and has a tree of its own.
func pushes(letters string, hoursApart int) *datasets.Project {
	project := pullRequest(letters, hoursApart)
	for i := range project.Builds {
		build := &project.Builds[i]
		build.PullRequest = 0
		build.Branch = "main"
		commit := project.Commits[build.Commit]
		commit.Tree = "tree of " + commit.ID
		commit.Files[0].Old = datasets.Entry{Mode: 1, Blob: "old"}
	}
	return project
}

func TestEvidenceInAPipelineThatReducesEveryBranch(t *testing.T) {
	// withFirstAs makes the first build another line's, and gives the second the same files.
	withFirstAs := func(branch string, pullRequest int64) *datasets.Project {
		project := pushes("ccd", 0)
		project.Builds[0].Branch = branch
		project.Builds[0].PullRequest = pullRequest
		project.Commits["step 1"].Tree = project.Commits["step 0"].Tree
		return project
	}
	tagged := pushes("cdd", 0)
	tagged.Builds[2].Branch = "v1.0"

	for name, c := range map[string]struct {
		project *datasets.Project
		want    string
		late    int
	}{
		"documents are excused, and the tip is tested at night": {pushes("cdcd", 0), "rsrs", 1},
		"the tenth commit runs":                                 {pushes("cdddddddddd", 0), "rsssssssssr", 0},
		"a day after the last full run":                         {pushes("cd", 24), "rr", 0},
		"a tag runs":                                            {tagged, "rsr", 1},
		"files that another push has passed":                    {withFirstAs("topic", 0), "rss", 1},
		"a pull request's head is not what it tested":           {withFirstAs("main", 1), "rrs", 1},
		"nor is it excused":                                     {pullRequest("cd", 0), "rr", 0},
	} {
		conditions := replay.Conditions{Guards: infer.Guards(true), Reduce: infer.AllBranches}
		result := replay.Builds(enginetest.Default(t), c.project, []infer.GateSetting{infer.AtRecall(1)}, conditions)[0]
		if got := spell(result); got != c.want || len(result.Late) != c.late {
			t.Errorf("%s: got %s and the late runs %v, want %s and %d", name, got, result.Late, c.want, c.late)
		}
	}
}
