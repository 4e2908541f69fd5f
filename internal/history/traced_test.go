package history_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/historytest"
	"github.com/cisave/cisave/internal/job/pipeline"
	"github.com/cisave/cisave/internal/testenv"
)

const (
	request1 = "pull request 1"
	request2 = "pull request 2"
)

type records = []history.Record

var traced = historytest.Traced

func narrowed(day int, line string) history.Record {
	record := traced(day, line)
	record.Action = infer.Partial
	return record
}

func shardOf(record history.Record, index int) history.Record {
	record.Shard = pipeline.Shard{Index: index, Count: 2}
	record.Trace = fmt.Appendf(nil, "%s, shard %d", record.Trace, index)
	return record
}

// failureOf fails on the files that were tested on an earlier day.
func failureOf(earlier, day int, line string) history.Record {
	record := traced(day, line)
	record.Status = history.Failed
	record.Tree = traced(earlier, line).Tree
	return record
}

func storedRuns(t *testing.T, all records) []history.Run {
	var runs []history.Run
	for _, record := range all {
		sealed := testenv.Must(history.Seal(record))(t)
		runs = append(runs, testenv.Must(sealed.DecodeRun())(t))
	}
	return runs
}

func daysOf(builds []history.TracedBuild) []int {
	var days []int
	for _, build := range builds {
		days = append(days, int(build.RanAt.Sub(historytest.Day(0)).Hours()/24))
	}
	return days
}

func TestWhichTracesVouchOnALine(t *testing.T) {
	untraced := traced(2, "main")
	untraced.Trace = nil
	imported := traced(3, "main")
	imported.Imported = true
	unknownFiles := traced(4, "main")
	unknownFiles.Tree = ""
	untracedShard := shardOf(traced(2, "main"), 2)
	untracedShard.Trace = nil

	cases := map[string]struct {
		records records
		want    map[string][]int
	}{
		"only a full pass outside pull requests leaves its line": {
			records{traced(1, "main"), traced(2, request1), narrowed(3, request1), narrowed(4, "topic")},
			map[string][]int{"main": {1}, request1: {3, 2, 1}, request2: {1}, "topic": {4, 1}},
		},
		"it takes a trace of known files": {
			records{traced(1, "main"), untraced, imported, unknownFiles},
			map[string][]int{"main": {1}},
		},
		"it takes the trace of every shard": {
			records{shardOf(traced(1, "main"), 1), shardOf(traced(2, "main"), 1), untracedShard},
			map[string][]int{"main": nil},
		},
		"a branch's failure counts everywhere": {
			records{traced(1, "main"), traced(2, "main"), traced(2, request1), failureOf(2, 3, "topic")},
			map[string][]int{"main": {1}, request1: {1}},
		},
		"a pull request's failure counts only there": {
			records{traced(1, "main"), traced(1, request1), failureOf(1, 2, request1)},
			map[string][]int{"main": {1}, request1: nil, request2: {1}},
		},
		"a line keeps its newest full pass": {
			records{traced(1, request1), narrowed(2, request1), narrowed(3, request1), narrowed(4, request1)},
			map[string][]int{request1: {4, 3, 1}},
		},
	}
	for name, c := range cases {
		past := history.Fold(storedRuns(t, c.records), history.FileLog{})
		for line, want := range c.want {
			if got := daysOf(past.TracesFor(line)); !slices.Equal(got, want) {
				t.Errorf("%s: %s gets the days %v, want %v", name, line, got, want)
			}
		}
	}
}

func TestATracedBuildNamesItsShardsAndFollowers(t *testing.T) {
	first, second := shardOf(traced(1, "main"), 1), shardOf(traced(1, "main"), 2)
	first.Follower, second.Follower = "job", "job"
	want := []history.TracedBuild{{
		Subject:   first.Subject,
		RanAt:     first.StartedAt,
		Full:      true,
		TraceIDs:  []string{history.TraceID(first.Trace), history.TraceID(second.Trace)},
		Followers: []string{"job"},
	}}
	past := history.Fold(storedRuns(t, records{second, first}), history.FileLog{})
	if diff := cmp.Diff(want, past.Traced); diff != "" {
		t.Error(diff)
	}
}

func TestManyPullRequestsDoNotPushOutTheDefaultBranch(t *testing.T) {
	var all records
	for day := range 60 {
		all = append(all, traced(day, "main"))
	}
	for number := range 100 {
		all = append(all, traced(60+number, datasets.PullRequestLine(int64(1+number))))
	}
	past := history.Fold(storedRuns(t, all), history.FileLog{})
	onMain := daysOf(past.TracesFor("main"))
	if len(past.Traced) != 80 || len(onMain) != 50 || onMain[0] != 59 {
		t.Errorf("%d builds are listed, and main has the days %v", len(past.Traced), onMain)
	}
}

func TestWhichTracesAreKept(t *testing.T) {
	const (
		traceBytes = 10
		plenty     = 1000
	)
	var onMain, loneShards records
	for day := range 7 {
		onMain = append(onMain, traced(day, "main"))
		loneShards = append(loneShards, shardOf(traced(10+day, "main"), 1))
	}
	otherSuite := traced(0, "main")
	otherSuite.Suite.ID = "other"
	sameTrace := traced(2, "main")
	sameTrace.Trace = onMain[1].Trace
	shards := records{shardOf(traced(1, "main"), 1), shardOf(traced(1, "main"), 2)}

	cases := map[string]struct {
		records records
		budget  int64
		want    []int
	}{
		"five full passes": {onMain, plenty, []int{2, 3, 4, 5, 6}},
		"no failure":       {records{failureOf(1, 1, "main")}, plenty, nil},
		"the shared pass comes first, and then the newest of each line": {
			records{onMain[0], onMain[1], traced(2, request1), narrowed(3, request2), narrowed(4, request2)},
			3 * traceBytes, []int{1, 2, 4},
		},
		"each suite has its own":      {records{otherSuite, onMain[1], onMain[2]}, 2 * traceBytes, []int{0, 2}},
		"an idle suite makes room":    {records{otherSuite, traced(40, "main"), traced(41, "main")}, 20, []int{1, 2}},
		"equal traces count once":     {records{onMain[1], sameTrace}, traceBytes, []int{0, 1}},
		"shards go together":          {shards, traceBytes, nil},
		"lone shards push out no one": {slices.Concat(shards, loneShards), plenty, []int{0, 1, 4, 5, 6, 7, 8}},
	}
	for name, c := range cases {
		var offered []history.TracedRun
		for _, run := range storedRuns(t, c.records) {
			offered = append(offered, history.TracedRun{Run: run, TraceBytes: traceBytes})
		}
		keep := history.KeepTraces(offered, c.budget)
		var got []int
		for i, run := range offered {
			if keep[run.ID] {
				got = append(got, i)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: %v are kept, want %v", name, got, c.want)
		}
	}
}
