package compatibility

import (
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/testenv"
)

func TestThePlanIsListedForEachShard(t *testing.T) {
	repo := shopRepository(t)
	program := withFrozenStore(t)
	program.Stdin = strings.Join([]string{cartTest, stockTest, taxTest}, "\n")
	plan := frozen(t, "plan.json")
	for shard, want := range map[string]string{"1/2": cartTest, "2/2": taxTest} {
		result := program.OK(t, "list", "include", "-C", repo.Dir, "--runner", "pytest",
			"--plan", plan, "--shard", shard)
		expect(t, "tests of shard "+shard, strings.Fields(result.Stdout), []string{want})
	}
}

func TestThePlanIsFollowedAndItsShardsAreRecorded(t *testing.T) {
	python := testenv.PythonPath(t)
	repo := shopRepository(t)
	program := withFrozenStore(t).With("PYTEST_DISABLE_PLUGIN_AUTOLOAD=1")
	plan := frozen(t, "plan.json")
	for _, shard := range []string{"1/2", "2/2"} {
		program.OK(t, "run", "-C", repo.Dir, "--suite", "unit", "--plan", plan, "--shard", shard,
			"--", python, "-B", "-m", "pytest", "-p", "no:cacheprovider", "-p", "pytest_rerunfailures")
	}

	added := exportRuns(t, program)[len(frozenRuns):]
	// How new runs spell their tests' names may change, so only the tests' files are compared.
	for _, run := range added {
		for i, test := range run.Tests {
			run.Tests[i], _, _ = strings.Cut(test, "::")
		}
	}
	expect(t, "new runs", added, []storedRun{
		{
			Suite: "unit", Line: "both", Commit: bothCommit, Action: "partial", Status: "passed", Shard: 1,
			Tests: []string{cartTest, cartTest, cartTest, cartTest}, LeftOut: []string{stockTest},
		},
		{
			Suite: "unit", Line: "both", Commit: bothCommit, Action: "partial", Status: "passed", Shard: 2,
			Tests: []string{taxTest}, LeftOut: []string{stockTest},
		},
	})
}
