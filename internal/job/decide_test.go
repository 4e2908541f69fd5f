package job

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job/config"
	"github.com/cisave/cisave/internal/job/jobtest"
	"github.com/cisave/cisave/internal/job/plans"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

// byRulesAlone lets neither a guard nor the selection of tests hide what the rules make of a change.
var byRulesAlone = config.Overrides{Technique: byRules.Technique, NoGuards: true, Select: config.All}

// Traps 3, 8 and 9.
func TestTheChangeIsEverythingSinceTheBase(t *testing.T) {
	const tax = `"shop/tax.py"`
	hideEdit := func(flag string) func(*gittest.Repo) {
		return func(r *gittest.Repo) {
			r.Git("update-index", flag, "shop/tax.py")
			r.Write(jobtest.Code)
		}
	}
	for _, c := range []struct {
		name   string
		action infer.Action
		reason string
		then   func(r *gittest.Repo)
	}{
		{"documents", infer.Skip, "only documents", func(*gittest.Repo) {}},
		{"a comment", infer.Skip, "only comments and documents", func(r *gittest.Repo) {
			r.Commit("Why", files{"shop/tax.py": "RATE = 1 # why\n"})
		}},
		{"an ignored file", infer.Skip, "only documents", func(r *gittest.Repo) { r.Write(files{"run.log": "x"}) }},
		{"code before docs", infer.Run, tax, func(r *gittest.Repo) {
			r.Commit("Code", jobtest.Code)
			r.Commit("Docs", files{"NEWS": "x"})
		}},
		{"reverted code", infer.Skip, "only documents", func(r *gittest.Repo) {
			r.Commit("Code", jobtest.Code)
			r.Git("revert", "--no-edit", "HEAD")
		}},
		{"uncommitted code", infer.Run, tax, func(r *gittest.Repo) { r.Write(jobtest.Code) }},
		{"untracked code", infer.Run, `"é\n.py"`, func(r *gittest.Repo) { r.Write(files{"é\n.py": "x = 1"}) }},
		{"code moved to a doc", infer.Run, tax, func(r *gittest.Repo) {
			r.Git("mv", "shop/tax.py", "tax.md")
			r.Commit("Move", nil)
		}},
		{"assume-unchanged", infer.Run, tax, hideEdit("--assume-unchanged")},
		{"skip-worktree", infer.Run, tax, hideEdit("--skip-worktree")},
		{"merged code", infer.Run, tax, func(r *gittest.Repo) {
			r.Git("checkout", "-qb", "side", "main")
			r.Commit("Code", jobtest.Code)
			r.Git("checkout", "-q", "topic")
			r.Merge("side")
		}},
		{"a base that was merged in", infer.Skip, "only documents", func(r *gittest.Repo) {
			r.Git("checkout", "-q", "main")
			r.Commit("Tested code", jobtest.Code)
			r.Git("checkout", "-q", "topic")
			r.Merge("main")
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newSandbox(t, jobtest.NewShop(t))
			s.Commit("Docs", jobtest.Docs)
			c.then(s.Repo)
			jobtest.ExpectPlan(t, s.inFolder("tests").decideFrom("main", byRulesAlone), c.action, c.reason)
		})
	}
}

func TestSubmodulesCountWhateverGitIgnores(t *testing.T) {
	for name, then := range map[string]func(outer, inner *gittest.Repo){
		"a committed bump": func(outer, inner *gittest.Repo) {
			inner.Commit("Bump", jobtest.Code)
			outer.Git("add", "--force", "lib.md")
			outer.Commit("Bump", nil)
		},
		"an uncommitted bump": func(_, inner *gittest.Repo) { inner.Commit("Bump", jobtest.Code) },
		"an edit inside":      func(_, inner *gittest.Repo) { inner.Write(jobtest.Code) },
		"a new file inside":   func(_, inner *gittest.Repo) { inner.Write(files{"new.py": ""}) },
	} {
		t.Run(name, func(t *testing.T) {
			outer := newSandbox(t, jobtest.NewShop(t))
			inner := jobtest.NewShop(t)
			outer.Git("submodule", "--quiet", "add", inner.Dir, "lib.md")
			outer.Git("config", "--file", ".gitmodules", "submodule.lib.md.ignore", "all")
			outer.Git("config", "diff.ignoreSubmodules", "all")
			base := outer.Commit("Add a submodule", nil)
			outer.Commit("Docs", jobtest.Docs)
			jobtest.ExpectPlan(t, outer.decideFrom(base, byRulesAlone), infer.Skip, "")

			inner.Dir = filepath.Join(outer.Dir, "lib.md")
			then(outer.Repo, inner)
			jobtest.ExpectPlan(t, outer.decideFrom(base, byRulesAlone), infer.Run, `"lib.md"`)
		})
	}
}

// Traps 1, 2 and 5.
func TestDoubtMeansRun(t *testing.T) {
	s := newSandbox(t, jobtest.NewShop(t))
	base := s.Git("rev-parse", "main")
	s.Git("checkout", "-qb", "side")
	s.Commit("Side", files{"NEWS": "x"})
	s.Git("checkout", "-q", "topic")
	s.Commit("Docs", jobtest.Docs)

	outside := s
	outside.job.Dir = t.TempDir()
	partial := s.in(s.Clone("--filter=blob:none"))
	listPacks := func() []string {
		return testenv.Must(filepath.Glob(filepath.Join(partial.Dir, ".git/objects/pack/*")))(t)
	}
	packsBefore := listPacks()

	for _, c := range []struct {
		sandbox             sandbox
		base, model, reason string
	}{
		{sandbox: s, reason: "no tested base"},
		{sandbox: s, base: strings.Repeat("0", 40), reason: "not a commit in this clone"},
		{sandbox: s, base: "--all", reason: "not a commit in this clone"},
		{sandbox: s, base: "side", reason: "not an ancestor"},
		{sandbox: s, base: "HEAD", reason: "nothing differs"},
		{sandbox: s, base: base, model: t.TempDir(), reason: "manifest.json"},
		{sandbox: outside, base: base, reason: "inside a git checkout"},
		{sandbox: s.in(gittest.New(t)), base: base, reason: "no commit checked out"},
		{sandbox: s.in(s.Clone("--depth=1")), base: base, reason: "fetch-depth"},
		{sandbox: partial, base: base, reason: "partial-clone"},
	} {
		// Either of these gates would skip any change that it could judge.
		for _, overrides := range []config.Overrides{
			{Threshold: new(1.0), NoGuards: true, Model: c.model},
			{Technique: "subsequent_failures", NoGuards: true, Model: c.model},
		} {
			plan := c.sandbox.decideFrom(c.base, overrides)
			jobtest.ExpectPlan(t, plan, infer.Run, c.reason)
			if plan.Risk != nil {
				t.Errorf("%s: the risk is %v", c.reason, *plan.Risk)
			}
		}
	}
	if !slices.Equal(packsBefore, listPacks()) {
		t.Error("deciding fetched objects")
	}

	deepEnough := s.in(s.Clone("--depth=2"))
	skipAll := config.Overrides{Threshold: new(1.0)}
	jobtest.ExpectPlan(t, deepEnough.decideFrom(base, skipAll), infer.Run, "default branch")
	jobtest.ExpectPlan(t, deepEnough.onPullRequest(1).decideFrom(base, skipAll), infer.Skip, "only documents")
}

func TestADocumentThatATestMayReadIsNotHarmless(t *testing.T) {
	s := newSandbox(t, jobtest.NewShop(t))
	s.Commit("Test the documents", files{"tests/test_other.py": "def test_other(name): open(name + '.md')"})
	s.Write(jobtest.Docs)
	plan := s.decideFrom("HEAD", config.Overrides{Threshold: new(1.0), Select: config.All})
	jobtest.ExpectPlan(t, plan, infer.Run, `may read "README.md"`)
}

func TestDecidingChangesNothingInTheRepository(t *testing.T) {
	s := newSandbox(t, jobtest.NewShop(t))
	s.job.History = ""
	s.Write(files{"new.py": "x = 1", "README.md": "edited"})
	readAll := func() map[string]string {
		contents := map[string]string{}
		testenv.Check(t, filepath.WalkDir(s.Dir, func(path string, _ fs.DirEntry, err error) error {
			content, _ := os.ReadFile(path) // A folder has none.
			contents[path] = string(content)
			return err
		}))
		return contents
	}

	before := readAll()
	jobtest.ExpectPlan(t, s.decideFrom("main", config.Overrides{}), infer.Run, "new.py")
	if !cmp.Equal(before, readAll()) {
		t.Error("the repository changed")
	}
}

func TestAPlanReadsBackAsItWasMade(t *testing.T) {
	s := newTestedShop(t)
	s.Commit("Code", jobtest.Code)
	file := filepath.Join(t.TempDir(), "plan.json")
	made := s.decideWith(DecideOptions{Choices: Choices{Overrides: byHalf}, Shards: 2, PlanFile: file})
	if made.Shards != 2 || made.Full || len(made.Sharing.Proofs) != 2 {
		t.Errorf("got %+v", made)
	}

	read := testenv.Must(plans.Read(file))(t)
	notInFile := cmpopts.IgnoreFields(infer.TestPlan{}, "Given")
	if diff := cmp.Diff(made, read, notInFile, cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyAUsageErrorOrAnInterruptStopsADecision(t *testing.T) {
	s := newSandbox(t, jobtest.NewShop(t))
	file := filepath.Join(t.TempDir(), "plan.json")
	options := DecideOptions{Job: s.job, PlanFile: file}

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Decide(ended, options); !errors.Is(err, ErrInterrupted) {
		t.Errorf("an interrupt gives %v", err)
	}

	options.Percent = new(5.0)
	for _, configuration := range []string{"recal = 0.9", "technique = 'prio'"} {
		s.Write(files{".cisave.toml": configuration})
		if _, err := Decide(t.Context(), options); !isUsageError(err) {
			t.Errorf("%q gives %v", configuration, err)
		}
	}
	if _, err := os.Stat(file); err == nil {
		t.Error("a plan was written")
	}
}

func TestSuitesDeclareWhatConcernsThem(t *testing.T) {
	const configuration = `ignore = ['*.generated']
[guards]
off = ['audit']
[suites.api]
inputs = ['api', 'tests/']
ignore = ['api/notes.yml']
`
	for _, c := range []struct {
		change files
		action infer.Action
		reason string
	}{
		{files{"web/app.js": "x", "web/package.json": "{}"}, infer.Skip, "none of the suite's inputs"},
		{files{"api/notes.yml": "x", "a.generated": "x"}, infer.Skip, "none of the suite's inputs"},
		{files{"api/settings.yml": "x"}, infer.Run, "unknown-files"},
		{jobtest.Code, infer.Run, "shop/tax.py"}, // It is not listed, but a test imports it.
		{files{"requirements.txt": "x"}, infer.Run, "build-files"},
		{files{".gitlab-ci.yml": "x"}, infer.Run, "build-files"},
	} {
		s := newTestedShop(t).asSuite("api")
		s.Commit("Configure", files{".cisave.toml": configuration})
		s.Write(files{"left.generated": "by the pipeline"})
		s.passBothTests()
		s.Git("clean", "-qf")
		s.Commit("Work", c.change)
		jobtest.ExpectPlan(t, s.decide(byRules), c.action, c.reason)
	}
}

func TestCircleCINeverReducesTheDefaultBranch(t *testing.T) {
	for _, c := range []struct {
		originsDefault, mainsName, building string
		protected                           bool
	}{
		{"stable", "main", "stable", true},
		{"stable", "main", "topic", false},
		{"main", "main", "develop", false},
		{"", "main", "develop", true},
		{"", "main", "topic", false},
		{"", "stable", "stable", true},
	} {
		s := newSandbox(t, jobtest.NewShop(t))
		s.Git("branch", "-M", "main", c.mainsName)
		if c.originsDefault != "" {
			s.Git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/"+c.originsDefault)
		}
		s = s.with("CIRCLECI=true", "CIRCLE_PULL_REQUEST=https://example.invalid/o/r/pull/7")
		plan := s.with("CIRCLE_BRANCH=" + c.building).decide(config.Overrides{})
		if slices.Contains(plan.Guards, infer.GuardProtected) != c.protected {
			t.Errorf("%+v: got %q", c, plan.Reasons)
		}
	}
}

func TestGuardsThatNeedHistory(t *testing.T) {
	s := newTestedShop(t)
	var actions []infer.Action
	for i := range 12 {
		s.Commit("Docs", files{"NEWS": strconv.Itoa(i)})
		actions = append(actions, s.decideAndRecord(byRules, history.Passed).Action)
	}
	tenSkips := slices.Repeat([]infer.Action{infer.Skip}, 10)
	if !slices.Equal(actions, append(tenSkips, infer.Run, infer.Skip)) {
		t.Errorf("got %v", actions)
	}
	jobtest.ExpectPlan(t, s.decide(byRules), infer.Run, "re-run")

	s.Commit("Docs", jobtest.Docs)
	jobtest.ExpectPlan(t, s.after(7*day-time.Hour).decide(byRules), infer.Skip, "")
	jobtest.ExpectPlan(t, s.after(7*day+time.Hour).decide(byRules), infer.Run, "tested 7 days ago")
}
