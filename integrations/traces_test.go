//go:build unix

package integrations

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/sqlite"
	"github.com/cisave/cisave/internal/job/pipeline"
	"github.com/cisave/cisave/internal/testenv"
)

// tracesVariable names the file in which jobs list the traces that they could read. Without it they make none.
const tracesVariable = "SYNTHETIC_TRACES"

func flagValue(name string) string {
	position := slices.Index(os.Args, name)
	if position < 0 {
		return ""
	}
	return os.Args[position+1]
}

// traceSynthetically comes before `cisave run` and `cisave decide`. It uses their store for a suite of its own,
// so that these tests depend on no runner's tracer. A trace says which pipeline and shard made it.
func traceSynthetically(ctx context.Context) error {
	if os.Getenv(tracesVariable) == "" || len(os.Args) < 2 || (os.Args[1] != "run" && os.Args[1] != "decide") {
		return nil
	}
	build := cmp.Or(os.Getenv("GITHUB_RUN_ID"), os.Getenv("CI_PIPELINE_ID"))
	subject := history.Subject{Suite: history.Suite{ID: "synthetic " + flagValue("--suite")}, Line: "main"}
	subject.Commit, subject.Tree = build, build
	request := cmp.Or(os.Getenv("CI_MERGE_REQUEST_IID"), strings.TrimPrefix(os.Getenv("GITHUB_REF"), "refs/pull/"))
	if _, err := fmt.Sscanf(request, "%d", &subject.PullRequest); err == nil {
		subject.Line = fmt.Sprint("pull request ", subject.PullRequest)
	}
	store := sqlite.Store{Path: cmp.Or(flagValue("--history"), sqlite.DefaultFolder)}
	// A gate is followed by a run, which reads the same traces.
	if os.Args[1] == "decide" && flagValue("--shards") == "" {
		return nil
	}
	if err := listTraces(ctx, store, subject); err != nil || os.Args[1] == "decide" {
		return err
	}

	var shard pipeline.Shard
	_, _ = fmt.Sscanf(flagValue("--shard"), "%d/%d", &shard.Index, &shard.Count) // Most jobs are no shard.
	run := history.Run{
		Subject: subject, StartedAt: time.Now(), Status: history.Passed, Action: infer.Run, Shard: shard, Build: build,
	}
	_, err := store.Add(ctx, history.Record{Run: run, Trace: fmt.Appendf(nil, "%s.%d", build, shard.Index)})
	return err
}

// listTraces appends the traces that vouch on a line to the file of tracesVariable.
func listTraces(ctx context.Context, store history.Store, subject history.Subject) error {
	past, err := store.Past(ctx, subject.Suite, subject.Line)
	if err != nil {
		return err
	}
	list, err := os.ReadFile(os.Getenv(tracesVariable))
	if err != nil {
		return err
	}
	for _, build := range past.TracesFor(subject.Line) {
		for _, id := range build.TraceIDs {
			trace, err := store.Trace(ctx, id)
			if err != nil && !errors.Is(err, history.ErrNoTrace) {
				return err
			}
			list = fmt.Appendf(list, " %s", trace)
		}
	}
	return os.WriteFile(os.Getenv(tracesVariable), list, 0o600)
}

// expectTraces checks the traces that jobs have read since the last call.
func (m *machine) expectTraces(what string, want ...string) {
	m.t.Helper()
	got := strings.Fields(string(testenv.Must(os.ReadFile(m.tracesFile))(m.t)))
	testenv.Check(m.t, os.Truncate(m.tracesFile, 0))
	if !slices.Equal(got, want) {
		m.t.Errorf("%s reads the traces %q, want %q", what, got, want)
	}
}

func TestTracesTravelOnGitHub(t *testing.T) {
	g := newShardedWorkflow(t)
	g.tracesFile = testenv.WriteFile(t, "traces", "")
	repo := newProject(t)
	g.trigger(push(repo))
	g.expectTraces("the first push")

	repo.Git("checkout", "-qb", "topic")
	repo.Commit("Change a", setValue("a", "2"))
	g.trigger(g.pullRequest(repo, 1))
	g.expectTraces("a pull request", "1.0", "1.1", "1.2", "1.3")
	repo.Commit("Change a again", setValue("a", "3"))
	g.trigger(g.pullRequest(repo, 1))
	g.expectTraces("its next push", "2.0", "1.0", "2.1", "2.2", "2.3", "1.1", "1.2", "1.3")

	g.trigger(workflowRun{event: "merge_group", ref: "refs/heads/gh-readonly-queue/main/pr-1", source: repo})
	g.trigger(push(repo))
	g.expectTraces("the default branch", "1.0", "1.1", "1.2", "1.3")
	g.expectLinesOnMain("gh-readonly-queue/main/pr-1", "main", "pull request 1")

	onMain := sqlite.Store{Path: g.lastHistory("refs/heads/main").folder}
	for trace, want := range map[string]error{"1.0": nil, "2.0": history.ErrNoTrace, "4.0": nil, "5.3": nil} {
		if _, err := onMain.Trace(t.Context(), history.TraceID([]byte(trace))); !errors.Is(err, want) {
			t.Errorf("in the default branch's cache, the trace %s gives %v, want %v", trace, err, want)
		}
	}
}

func TestTracesTravelOnGitLab(t *testing.T) {
	g := newGitLab(t)
	g.tracesFile = testenv.WriteFile(t, "traces", "")
	repo := newProject(t)
	g.trigger(gitLabPipeline{source: repo})
	g.expectTraces("the first push")
	repo.Commit("Change a", setValue("a", "2"))
	g.trigger(gitLabPipeline{source: repo, request: "1"})
	g.expectTraces("a merge request", "1.0")
	repo.Commit("Change a", setValue("a", "3"))
	g.trigger(gitLabPipeline{source: repo, request: "1"})
	g.expectTraces("its next push", "2.0", "1.0")
	g.trigger(gitLabPipeline{source: repo})
	g.expectTraces("the default branch", "1.0")
	repo.Commit("Change a", setValue("a", "4"))
	g.trigger(gitLabPipeline{source: repo, request: "2"})
	g.expectTraces("another merge request", "4.0", "1.0")
}
