package ci

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/job/jobtest"
)

func TestGuards(t *testing.T) {
	docs := jobtest.Docs
	for _, c := range []struct {
		// want is the one guard that must fire, or empty.
		want, message    string
		files            files
		variables, flags []string
	}{
		{want: "", files: jobtest.Code},
		{want: "", files: docs, variables: []string{"CI=true"}, flags: []string{"--pull-request", "7"}},
		{want: "protected", files: docs, variables: []string{"CI=true"}},
		{want: "protected", files: docs, variables: []string{"JENKINS_URL=x"}},
		{want: "off", files: docs, variables: []string{"CISAVE=off"}},
		{want: "ci-full", files: docs, message: "[ci full]"},
		{want: "build-files", files: files{"requirements.txt": "x"}},
		{want: "build-files", files: files{".github/workflows/ci.yml": "x"}},
		{want: "cisave-files", files: files{".cisave.toml": "ignore = ['**']\nguards.off = ['build-files']"}},
		{want: "unknown-files", files: files{"settings.yml": "x"}},
		{want: "unknown-files", files: files{"shop/unused.py": "x = 1"}},
		{want: "changed-tests", files: files{"tests/test_new.py": "def test_new(): pass"}},
	} {
		s := newSandbox(t, jobtest.NewShop(t)).with(c.variables...)
		s.Commit("Work "+c.message, c.files)
		flags := append([]string{"--base", "main", "--threshold", "1"}, c.flags...)

		plan := s.decide(flags...)
		if fmt.Sprint(plan.Guards) != "["+c.want+"]" || (plan.Action == infer.Skip) != (c.want == "") {
			t.Errorf("%v %v: got %s with guards %v, want %q", c.files, c.variables, plan.Action, plan.Guards, c.want)
		}
		jobtest.ExpectPlan(t, s.decide(append(flags, "--no-guards")...), infer.Skip, "")
	}
}

func TestEmbeddedModel(t *testing.T) {
	s := newSandbox(t, jobtest.NewShop(t))
	s.Commit("Update readme", jobtest.Docs)
	harmless := s.decide("--base", "main", "--recall", "0.6")
	jobtest.ExpectPlan(t, harmless, infer.Skip, "is below the threshold")

	s.Commit("Change the rate", jobtest.Code)
	risky := s.decide("--base", "main")
	jobtest.ExpectPlan(t, risky, infer.Run, "1 untried")
	tax := risky.Tests[0]
	other := risky.Tests[1]
	if *risky.Risk <= *harmless.Risk {
		t.Errorf("the risk of code is %v, and that of a document %v", *risky.Risk, *harmless.Risk)
	}
	if tax.File != "tests/test_tax.py" || *tax.Risk <= *other.Risk {
		t.Errorf("got %+v", risky.Tests)
	}
	hybrid := s.decide("--base", "main", "--technique", "hybridcisave")
	jobtest.ExpectPlan(t, hybrid, infer.Run, "reached by 1 of 2 test files")

	text := s.do("decide", "--base", "main").Stdout
	if !strings.HasPrefix(text, "decision: run\nrisk: 0.") || !strings.Contains(text, "no trace shows") {
		t.Errorf("got %q", text)
	}
}

// Trap 21.
func TestAPlanSaysHowManyTimesItKnows(t *testing.T) {
	s := newTestedShop(t).with("CISAVE_HISTORY=" + t.TempDir())
	note := s.record("--status=passed", "--full", jobtest.JUnit(t, "test_tax", "test_gone"))
	if !strings.Contains(note, "files of 1 of 2 tests") {
		t.Error(note)
	}
	jobtest.ExpectPlan(t, s.decideByRules("--shards=2"), infer.Run, "times of 1 of 2 test files")
}

func TestNamesStayTextOnGitHub(t *testing.T) {
	const name = "tests/test_<img src=x>[a](b)\n\n::error::##[x]`.py"
	outputsFile := filepath.Join(t.TempDir(), "out")
	summaryFile := filepath.Join(t.TempDir(), "summary")
	s := newTestedShop(t, "GITHUB_OUTPUT="+outputsFile, "GITHUB_STEP_SUMMARY="+summaryFile)
	s.Commit("Test", files{name: "def test_a(): pass"})

	log := s.do("decide", "--format=github", "--percent=1").Stdout
	if strings.Contains(log, "\n::") || strings.Contains(log, "##[") {
		t.Errorf("the log is %s", log)
	}

	const firstOutputs = "action=partial\nfull=false\nskip=false\nrisk=0."
	outputs := readFile(t, outputsFile)
	if !strings.HasPrefix(outputs, firstOutputs) || strings.Count(outputs, "\n") != 4 {
		t.Errorf("the outputs are %q", outputs)
	}

	page := readFile(t, summaryFile)
	isEscaped := !strings.Contains(page, "<img") && strings.Contains(page, "test_&lt;img")
	if !isEscaped || !strings.Contains(page, "Left out: 1 of 3") {
		t.Errorf("the summary is %s", page)
	}
	for block := range strings.SplitSeq(page, "</pre>") {
		outside, _, _ := strings.Cut(block, "<pre>")
		if strings.Contains(outside, "[a](b)") {
			t.Errorf("a name is outside a block: %s", outside)
		}
	}
}

// The golden files hold more usage errors, with their whole text.
func TestUsageErrors(t *testing.T) {
	cisave.Fails(t, cli.ExitUsage, "unknown command", "decid")
	// A wrong flag is refused even where there is no checkout, and so no configuration.
	cisave.Fails(t, cli.ExitUsage, "between 0 and 1", "decide", "-C", t.TempDir(), "--recall", "95")
}
