//go:build unix

package ci

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/testenv"
)

// timed returns a job, nine days after its base, whose change reaches a quick
// test and a slow one. The test "other" is not reached, and failed once.
func timed(t *testing.T, configuration string) ciJob {
	t.Helper()
	j := tested(t, cisave)
	j.Git("checkout", "-q", "main")
	j.Commit("Break", files{"NEWS": "x"}) // On the files that passed, the failure would be a flake.
	j.record("--status=failed", "--full", junit(t, "test_other!"))
	j.Later = 24 * time.Hour // Herzig15 weighs how long the fix took.
	j.Commit("Slow", files{"tests/test_slow.py": "from shop import tax\ndef test(): pass\n", ".cisave.toml": configuration + "\n[guards]\noff = ['audit', 'old-base']\n"})
	const report = `<testsuite><testcase classname="tests.test_slow" name="test" time="500"/><testcase classname="tests.test_tax" name="test" time="1"/>
<testcase classname="tests.test_other" name="test" time="1"/></testsuite>`
	j.record("--status=passed", "--full", testenv.WriteFile(t, "report.xml", report))
	j.Git("checkout", "-qB", "topic")
	j.Commit("Code", code)
	j.Later += 9 * 24 * time.Hour
	return j
}

func running(plan job.Plan) string {
	var names []string
	for _, test := range testsToRun(plan) {
		names = append(names, strings.TrimSuffix(strings.TrimPrefix(test.File, "tests/test_"), ".py"))
	}
	return strings.Join(names, " ")
}

func TestEveryTechniqueCanBeNamed(t *testing.T) {
	j := timed(t, "")
	want := map[infer.Technique]string{
		"cisave": "tax slow", "abdalkareem19": "tax slow", "freqselect": "other", "assocfreqselect_prio": "other", "theoselect": "other",
		"prio": "other slow tax", "hybridcisave": "other slow tax", "herzig15": "other slow tax",
	}
	for _, technique := range infer.Techniques() {
		plan := decide(t, j.Runner, j.Dir, "--technique", string(technique))
		if tests, known := want[technique]; plan.Doubt || len(plan.Tests) != 3 || (known && running(plan) != tests) || plan.Reorder != technique.NamedStrategy().OnlyOrders() {
			t.Errorf("%s runs %q: %q", technique, running(plan), plan.Reasons)
		}
	}
	j = timed(t, "technique = 'herzig15'\n[costs]\nengineers = 1\ndelay_hours = 2")
	if got := running(decide(t, j.Runner, j.Dir)); got != "other tax" {
		t.Errorf("Herzig15 runs %q", got)
	}
}

func TestCutsInAPipeline(t *testing.T) {
	j := timed(t, "time = '1m'")
	for flags, want := range map[string]string{
		"": "tax", "--time=10m": "tax slow", "--percent=50": "tax", "--recall=1": "tax slow", "--select=all": "other slow tax", "--technique=prio": "other slow tax",
	} {
		plan := decide(t, j.Runner, j.Dir, strings.Fields(flags)...)
		if got := strings.Fields(running(plan)); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(strings.FieldsSeq(want))) {
			t.Errorf("%q runs %q: %q", flags, got, plan.Reasons)
		}
	}
	expect(t, decide(t, j.Runner, j.Dir), infer.Partial, "cisave@60s leaves out 1 test files that could fail")

	// A run that was cut is no base, and guards come before any budget.
	plan := testenv.WriteFile(t, "plan.json", "")
	j.do("decide", "--out", plan)
	j.record("--status=passed", "--plan", plan, junit(t, "test_tax"))
	j.Commit("Test", files{"tests/test_slow.py": "from shop import tax\ndef test(): assert 1\n"})
	if after := decide(t, j.Runner, j.Dir); running(after) != "slow" || after.Base != j.Git("rev-parse", "main") {
		t.Errorf("it runs %q from %s", running(after), after.Base)
	}
	j.Commit("Dependency", files{"requirements.txt": "x"})
	expect(t, decide(t, j.Runner, j.Dir), infer.Run, "build-files")

	for want, flags := range map[string]string{
		"--percent is 101": "--percent=101", "--time must be above zero": "--time=0", "no length of time": "--time=soon", "none of the others": "--time=1m --recall=0.9",
		"not for prio": "--technique=prio --time=1m", "nothing to do": "--technique=freqselect --select=all", "forbids": "--percent=5 --select=all", "one setting": "--technique=prio --threshold=0.1",
	} {
		j.Fails(t, cli.ExitUsage, want, append([]string{"decide", "-C", j.Dir}, strings.Fields(flags)...)...)
	}
	for want, text := range map[string]string{"both set": "recall = 0.9\npercent = 5", "choose from": "technique = 'best'", "positive": "[costs]\nengineers = -1"} {
		j.Write(files{".cisave.toml": text})
		j.Fails(t, cli.ExitUsage, want, "decide", "-C", j.Dir)
	}
}

func TestGateAndCutShareTheMisses(t *testing.T) {
	j := timed(t, "")
	threshold := func(flags ...string) string {
		reasons := decide(t, j.Runner, j.Dir, flags...).Reasons
		return reasons[slices.IndexFunc(reasons, func(reason string) bool { return strings.Contains(reason, "threshold") })]
	}
	if shared := threshold("--recall=0.9"); shared != threshold("--recall=0.95", "--select=all") || shared == threshold("--recall=0.9", "--select=all") {
		t.Errorf("at 0.9 in all, %s", shared)
	}
}

func TestFlakyTestsAreListedAndStillFail(t *testing.T) {
	j := tested(t, cisave)
	j.Commit("Code", code)
	// test_tax passes on the same files, and test_other only after a fix.
	if result := j.shell("cp "+junit(t, "test_tax!", "test_other!")+" report.log; exit 1", "--suite=s", "--report=report.log"); result.Code != 1 {
		t.Fatalf("got %+v", result)
	}
	j.record("--suite=s", "--status=failed", "--full", junit(t, "test_tax", "test_other!"))
	j.Commit("Fix", files{"shop/tax.py": "RATE = 3"})
	j.record("--suite=s", "--status=passed", "--full", junit(t, "test_tax!", "test_tax", "test_other"))

	flaky := clitest.Decode[statusReport](t, j.do("status", "--format=json").Stdout).Suites[0].Flaky
	if len(flaky) != 1 || flaky[0].File != "tests/test_tax.py" || flaky[0].Trees != 2 || !strings.Contains(j.do("status").Stdout, fmt.Sprintf("%q: on 2 trees", flaky[0].ID)) {
		t.Errorf("got %+v", flaky)
	}
	j.Commit("More", files{"shop/tax.py": "RATE = 4"})
	if result := j.shell("cp "+junit(t, "test_tax!")+" report.log; exit 1", "--suite=s", "--report=report.log"); result.Code != 1 || !slices.Equal(j.lastRecord().Results.Failing, []string{"tests/test_tax.py"}) {
		t.Errorf("a flaky test's failure gives %+v", result)
	}
}

func TestGoCodeIsCompiledThoughItsTestsAreCut(t *testing.T) {
	j := newRunnerJob(t, goProject(t))
	j.run("abu", true, nil)
	j.Git("checkout", "-qb", "topic")
	j.set("a", 2)
	j.Commit("Break", files{"b/b.go": "package b\nconst Value int = \"one\"\n"})
	j.Later = 48 * time.Hour
	// FreqSelect leaves out both, since neither has ever failed.
	if _, output := j.run("u", false, []string{"--technique=freqselect"}); !strings.Contains(output, "cannot use") {
		t.Error(output)
	}
}
