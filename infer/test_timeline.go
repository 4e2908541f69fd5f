package infer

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
)

// testTimeline is a timeline of the builds whose tests were recorded one by one.
type testTimeline struct {
	*timeline
	files map[string]*datasets.TestFile
	mined bool
}

func newTestTimeline(project *datasets.Project) *testTimeline {
	t := &testTimeline{timeline: newTimeline(project), files: map[string]*datasets.TestFile{}, mined: project.IsMined()}
	for _, build := range project.Builds {
		for _, result := range build.Tests {
			if t.files[result.Test] == nil {
				t.files[result.Test] = &datasets.TestFile{Path: result.Test}
			}
		}
	}
	byBase := map[string][]string{}
	for _, test := range slices.Sorted(maps.Keys(t.files)) {
		base := path.Base(features.TestPath(test))
		byBase[base] = append(byBase[base], test)
	}
	t.commits = make(map[string]*datasets.Commit, len(project.Commits))
	for id, commit := range project.Commits {
		t.commits[id] = withTestNames(commit, byBase)
	}
	return t
}

// withTestNames returns a commit whose Reach names tests as their results do, which may be by a class or the tail of a path.
func withTestNames(commit *datasets.Commit, byBase map[string][]string) *datasets.Commit {
	renamed := *commit
	renamed.Reach = nil
	add := func(file datasets.TestFile, distance int) {
		stem := strings.TrimSuffix(file.Path, path.Ext(file.Path))
		for _, test := range byBase[path.Base(stem)] {
			if strings.HasSuffix("/"+stem, "/"+features.TestPath(test)) {
				renamed.Reach = append(renamed.Reach, datasets.Reach{Test: &datasets.TestFile{Path: test, Cases: file.Cases}, Distance: distance})
			}
		}
	}
	for _, reach := range commit.Reach {
		add(*reach.Test, reach.Distance)
	}
	for _, file := range commit.Files {
		if commit.Incomplete && file.New.Exists() {
			add(datasets.TestFile{Path: file.Path}, 0)
		}
	}
	slices.SortStableFunc(renamed.Reach, func(a, b datasets.Reach) int {
		return cmp.Or(strings.Compare(a.Test.Path, b.Test.Path), a.Distance-b.Distance)
	})
	renamed.Reach = slices.CompactFunc(renamed.Reach, func(a, b datasets.Reach) bool { return a.Test.Path == b.Test.Path })
	return &renamed
}

// request takes the names of a build's tests, and nothing of their results.
func (t *testTimeline) request(index int, build datasets.Build, history *History) Request {
	request, base := t.requestAndBase(build, history)
	request.Commit = cmp.Or(request.Commit, "build "+strconv.FormatInt(build.ID, 10))
	request.Unmined = !t.mined
	// A table that names no lines is taken for one that may be reduced, and one without times for a build a day.
	if build.Line() == "" {
		request.Protected = ""
	}
	if request.Time.IsZero() {
		request.Time = time.Unix(0, 0).AddDate(0, 0, index)
	}
	request.Commits = t.chain(base.Subject, build.Commit)
	request.Tests = make([]*datasets.TestFile, len(build.Tests))
	for i, result := range build.Tests {
		request.Tests[i] = t.files[result.Test]
	}
	return request
}

// observation shows only the tests for which ran, by their place in the build, is true.
func (t *testTimeline) observation(request Request, build datasets.Build, history *History, ran []bool) Observation {
	o := Observation{
		Subject: request.Commit, Line: request.Line, OnPullRequest: build.PullRequest != 0, Time: request.Time, Action: Run, OnlyTestsFailed: true,
		Tree: build.Commit, Changed: history.tests.Untested(request.Commits),
	}
	open := history.OpenTests(request.Line)
	for i, result := range build.Tests {
		if !ran[i] {
			o.Action = Partial
			o.LeftOut = append(o.LeftOut, result.Test)
			continue
		}
		o.Results = append(o.Results, result)
		if result.Failed {
			o.Failed = true
			o.FailingTests = append(o.FailingTests, t.files[result.Test])
		} else if _, wasOpen := slices.BinarySearch(open, result.Test); wasOpen {
			o.Recovered = append(o.Recovered, result.Test)
		}
	}
	if build.Failed && !slices.ContainsFunc(build.Tests, func(result datasets.TestResult) bool { return result.Failed }) {
		o.Failed = true
		o.OnlyTestsFailed = false
	}
	return o
}
