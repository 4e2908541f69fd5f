package replay

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
)

// testTimeline makes the requests for builds whose tests were recorded one by one.
type testTimeline struct {
	builds *timeline
	mined  bool
}

func newTestTimeline(project *datasets.Project) *testTimeline {
	names := indexTestNames(project)
	commits := make(map[string]*datasets.Commit, len(project.Commits))
	for id, commit := range project.Unpacked().Commits {
		commits[id] = names.rename(commit)
	}
	return &testTimeline{builds: newTimeline(commits), mined: project.IsMined()}
}

// request takes the names of a build's tests, and nothing of their results. index is the build's place in the project.
func (t *testTimeline) request(index int, build datasets.Build, history *features.History) infer.Request {
	request, base := t.builds.request(build, history)
	request.Commits = t.builds.commitsSince(base, build.Commit)
	request.Unmined = !t.mined
	request.Tests = make([]datasets.TestID, len(build.Tests))
	for i, result := range build.Tests {
		request.Tests[i] = datasets.TestID{File: result.Test}
	}

	// A table may lack commits, lines and times. It is then taken for one line that may be reduced, with a build a day.
	if request.Commit == "" {
		request.Commit = "build " + strconv.FormatInt(build.ID, 10)
	}
	if build.Line() == "" {
		request.Protected = ""
	}
	if request.Time.IsZero() {
		request.Time = time.Unix(0, 0).AddDate(0, 0, index)
	}
	return request
}

// testNames holds the names that a project's results give to tests, which may be classes or the tails of paths.
// It is keyed by the last element of each name's [datasets.TestPath].
type testNames map[string][]string

func indexTestNames(project *datasets.Project) testNames {
	distinct := map[string]bool{}
	for _, build := range project.Builds {
		for _, result := range build.Tests {
			distinct[result.Test] = true
		}
	}
	names := testNames{}
	for _, name := range slices.Sorted(maps.Keys(distinct)) {
		last := path.Base(datasets.TestPath(name))
		names[last] = append(names[last], name)
	}
	return names
}

// rename returns a copy of a commit whose Reach names tests as their results do.
func (n testNames) rename(commit *datasets.Commit) *datasets.Commit {
	var reach []datasets.Reach
	for _, file := range commit.Reach {
		reach = n.appendTestsIn(reach, *file.Test, file.Distance)
	}
	// An incomplete commit has no Reach, but its paths still show which tests changed.
	for _, file := range commit.Files {
		if commit.Incomplete && file.New.Exists() {
			reach = n.appendTestsIn(reach, datasets.TestFile{Path: file.Path}, 0)
		}
	}
	slices.SortStableFunc(reach, func(a, b datasets.Reach) int {
		return cmp.Or(strings.Compare(a.Test.Path, b.Test.Path), a.Distance-b.Distance)
	})
	renamed := *commit
	renamed.Reach = slices.CompactFunc(reach, func(a, b datasets.Reach) bool { return a.Test.Path == b.Test.Path })
	return &renamed
}

// appendTestsIn adds each name that may stand for a test in the file.
func (n testNames) appendTestsIn(reach []datasets.Reach, file datasets.TestFile, distance int) []datasets.Reach {
	stem := strings.TrimSuffix(file.Path, path.Ext(file.Path))
	for _, name := range n[path.Base(stem)] {
		if strings.HasSuffix("/"+stem, "/"+datasets.TestPath(name)) {
			test := &datasets.TestFile{Path: name, Cases: file.Cases}
			reach = append(reach, datasets.Reach{Test: test, Distance: distance})
		}
	}
	return reach
}
