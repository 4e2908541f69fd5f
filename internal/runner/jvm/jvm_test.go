package jvm

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/runnertest"
	"github.com/cisave/cisave/internal/testenv"
)

func TestUnit(t *testing.T) {
	for file, want := range map[string]string{
		"src/test/java/shop/CartTest.java":        "shop/CartTest",
		"core/src/it/kotlin/shop/pay/CardSpec.kt": "shop/pay/CardSpec",
		"test/shop/CartTest.java":                 "",
		"src/test/resources/shop/CartTest.java":   "",
	} {
		if got, runnable := (BuildTool{}).Unit(file); got != want || runnable != (want != "") {
			t.Errorf("%s: got %q and %v, want %q", file, got, runnable, want)
		}
	}
}

// finishBuild returns a session after a build that has written no report, but has found an earlier one in a folder.
// In the events, FOLDER stands for that folder.
func finishBuild(t *testing.T, events string, passed bool) *runner.Session {
	t.Helper()
	const report = `<testsuite><testcase name="a"/></testsuite>`
	project := runnertest.NewProject(t, runnertest.Files{"results/TEST-a.xml": report})
	session := project.Prepare(runner.Unknown, runner.Selection{RunUnknown: true}, "build")
	session.WhyWhole = ""
	folder := testenv.Must(WatchBuild(t.Context(), session, "nothing/*.xml"))(t)

	events = strings.ReplaceAll(events, "FOLDER", project.Path("results"))
	testenv.Check(t, os.WriteFile(filepath.Join(folder, eventsFile), []byte(events), 0o600))
	session.Report.RunPassed = passed
	testenv.Must(session.Finish(0))(t)
	return session
}

func TestOnlyATaskThatReusedItsResultsInAPassingBuildCountsAsCached(t *testing.T) {
	reused := finishBuild(t, "took-part FOLDER\n", true)
	if tests := reused.Report.Tests; len(tests) != 1 || !tests[0].Cached || reused.Incomplete {
		t.Errorf("got %+v, and Incomplete is %v", tests, reused.Incomplete)
	}

	for name, session := range map[string]*runner.Session{
		"a task that ran":       finishBuild(t, "took-part FOLDER\nexecuted FOLDER\n", true),
		"a build that failed":   finishBuild(t, "took-part FOLDER\n", false),
		"a build without tasks": finishBuild(t, "", true),
	} {
		if len(session.Report.Tests) > 0 || !session.Incomplete {
			t.Errorf("%s: got %+v, and Incomplete is %v", name, session.Report.Tests, session.Incomplete)
		}
	}
}

func TestABuildRanWholeOnlyIfNoTaskWasNarrowed(t *testing.T) {
	whole := finishBuild(t, "whole the first reason\nwhole another\n", true)
	if whole.WhyWhole != "the first reason" || whole.LeavesOut {
		t.Errorf("WhyWhole is %q and LeavesOut %v", whole.WhyWhole, whole.LeavesOut)
	}

	mixed := finishBuild(t, "whole a reason\nnarrowed :test\n", true)
	if mixed.WhyWhole != "" || !mixed.LeavesOut {
		t.Errorf("WhyWhole is %q and LeavesOut %v", mixed.WhyWhole, mixed.LeavesOut)
	}
}
