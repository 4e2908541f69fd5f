package ci

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

var cisave = clitest.Runner{Program: Command}

type files = gittest.Files

var (
	docs = files{"README.md": "Reworded\n"}
	code = files{"shop/tax.py": "RATE = 2\n"}
)

// topic returns a repository on a new branch off main, its base. Commit IDs are
// the same on every run, and none in these tests is drawn for an audit.
func topic(t *testing.T) *gittest.Repo {
	t.Helper()
	r := gittest.New(t)
	r.Commit("Start", files{
		"README.md": "A shop\n", ".gitignore": "*.log\n", "shop/tax.py": "RATE = 1\n",
		"tests/test_tax.py": "from shop import tax\ndef test(): pass\n", "tests/test_other.py": "def test(): assert True\n",
	})
	r.Git("checkout", "-qb", "topic")
	return r
}

func decide(t *testing.T, runner clitest.Runner, dir string, flags ...string) job.Plan {
	t.Helper()
	return clitest.Decode[job.Plan](t, runner.OK(t, append([]string{"decide", "-C", dir, "--format", "json"}, flags...)...).Stdout)
}

func expect(t *testing.T, plan job.Plan, action infer.Action, reason string) {
	t.Helper()
	if plan.Action != action || !strings.Contains(strings.Join(plan.Reasons, "\n"), reason) {
		t.Errorf("got %s for %q, want %s for %q", plan.Action, plan.Reasons, action, reason)
	}
}

// Traps 3, 8 and 9. The rule-based technique shows exactly which files a decision saw.
func TestTheChangeIsEverythingSinceTheBase(t *testing.T) {
	const tax = `"shop/tax.py"`
	for name, c := range map[string]struct {
		then   func(r *gittest.Repo)
		action infer.Action
		reason string
	}{
		"documents":           {func(*gittest.Repo) {}, infer.Skip, "only documents"},
		"a comment":           {func(r *gittest.Repo) { r.Commit("Why", files{"shop/tax.py": "RATE = 1 # why\n"}) }, infer.Skip, "only comments and documents"},
		"an ignored file":     {func(r *gittest.Repo) { r.Write(files{"run.log": "x"}) }, infer.Skip, "only documents"},
		"code before docs":    {func(r *gittest.Repo) { r.Commit("Code", code); r.Commit("Docs", files{"NEWS": "x"}) }, infer.Run, tax},
		"reverted code":       {func(r *gittest.Repo) { r.Commit("Code", code); r.Git("revert", "--no-edit", "HEAD") }, infer.Skip, "only documents"},
		"uncommitted code":    {func(r *gittest.Repo) { r.Write(code) }, infer.Run, tax},
		"untracked code":      {func(r *gittest.Repo) { r.Write(files{"é\n.py": "x = 1"}) }, infer.Run, `"é\n.py"`},
		"code moved to a doc": {func(r *gittest.Repo) { r.Git("mv", "shop/tax.py", "tax.md"); r.Commit("Move", nil) }, infer.Run, tax},
		"assume-unchanged":    {func(r *gittest.Repo) { r.Git("update-index", "--assume-unchanged", "shop/tax.py"); r.Write(code) }, infer.Run, tax},
		"skip-worktree":       {func(r *gittest.Repo) { r.Git("update-index", "--skip-worktree", "shop/tax.py"); r.Write(code) }, infer.Run, tax},
		"merged code": {func(r *gittest.Repo) {
			r.Git("checkout", "-qb", "side", "main")
			r.Commit("Code", code)
			r.Git("checkout", "-q", "topic")
			r.Merge("side")
		}, infer.Run, tax},
		"a base that was merged in": {func(r *gittest.Repo) {
			r.Git("checkout", "-q", "main")
			r.Commit("Tested code", code)
			r.Git("checkout", "-q", "topic")
			r.Merge("main")
		}, infer.Skip, "only documents"},
	} {
		t.Run(name, func(t *testing.T) {
			r := topic(t)
			r.Commit("Docs", docs)
			c.then(r)
			expect(t, decide(t, cisave, filepath.Join(r.Dir, "tests"), "--base", "main", "--technique", "abdalkareem19", "--no-guards", "--select=all"), c.action, c.reason)
		})
	}
}

func TestSubmodulesCountWhateverGitIgnores(t *testing.T) {
	for name, then := range map[string]func(outer, inner *gittest.Repo){
		"a committed bump": func(outer, inner *gittest.Repo) {
			inner.Commit("Bump", code)
			outer.Git("add", "--force", "lib.md")
			outer.Commit("Bump", nil)
		},
		"an uncommitted bump": func(_, inner *gittest.Repo) { inner.Commit("Bump", code) },
		"an edit inside":      func(_, inner *gittest.Repo) { inner.Write(code) },
		"a new file inside":   func(_, inner *gittest.Repo) { inner.Write(files{"new.py": ""}) },
	} {
		t.Run(name, func(t *testing.T) {
			outer := topic(t)
			inner := topic(t)
			outer.Git("submodule", "--quiet", "add", inner.Dir, "lib.md")
			outer.Git("config", "--file", ".gitmodules", "submodule.lib.md.ignore", "all")
			outer.Git("config", "diff.ignoreSubmodules", "all")
			base := outer.Commit("Add a submodule", nil)
			outer.Commit("Docs", docs)
			flags := []string{"--base", base, "--technique", "abdalkareem19", "--no-guards", "--select=all"}
			expect(t, decide(t, cisave, outer.Dir, flags...), infer.Skip, "")
			inner.Dir = filepath.Join(outer.Dir, "lib.md")
			then(outer, inner)
			expect(t, decide(t, cisave, outer.Dir, flags...), infer.Run, `"lib.md"`)
		})
	}
}

// Traps 1, 2 and 5.
func TestDoubtMeansRun(t *testing.T) {
	r := topic(t)
	base := r.Git("rev-parse", "main")
	r.Git("checkout", "-qb", "side")
	r.Commit("Side", files{"NEWS": "x"})
	r.Git("checkout", "-q", "topic")
	r.Commit("Docs", docs)
	partial := r.Clone("--filter=blob:none")
	packs := func() []string {
		return testenv.Must(filepath.Glob(filepath.Join(partial.Dir, ".git/objects/pack/*")))(t)
	}
	packsBefore := packs()

	for _, c := range []struct {
		dir    string
		flags  []string
		reason string
	}{
		{r.Dir, nil, "no tested base"},
		{r.Dir, []string{"--base", strings.Repeat("0", 40)}, "not a commit in this clone"},
		{r.Dir, []string{"--base=--all"}, "not a commit in this clone"},
		{r.Dir, []string{"--base", "side"}, "not an ancestor"},
		{r.Dir, []string{"--base", "HEAD"}, "nothing differs"},
		{r.Dir, []string{"--base", base, "--model", t.TempDir()}, "manifest.json"},
		{t.TempDir(), []string{"--base", base}, "inside a git checkout"},
		{gittest.New(t).Dir, []string{"--base", base}, "no commit checked out"},
		{r.Clone("--depth=1").Dir, []string{"--base", base}, "fetch-depth"},
		{partial.Dir, []string{"--base", base}, "partial-clone"},
	} {
		for _, technique := range []string{"--threshold=1", "--technique=subsequent_failures"} {
			plan := decide(t, cisave, c.dir, append(c.flags, technique, "--no-guards")...)
			expect(t, plan, infer.Run, c.reason)
			if plan.Risk != nil {
				t.Errorf("%s: the risk is %v", c.reason, *plan.Risk)
			}
		}
	}
	if !slices.Equal(packsBefore, packs()) {
		t.Error("deciding fetched objects")
	}
	expect(t, decide(t, cisave, r.Clone("--depth=2").Dir, "--base", base, "--threshold=1"), infer.Run, "default branch")
	expect(t, decide(t, cisave, r.Clone("--depth=2").Dir, "--base", base, "--threshold=1", "--pull-request=1"), infer.Skip, "only documents")
}

func TestGuards(t *testing.T) {
	for _, c := range []struct {
		want      string
		message   string
		files     files
		variables map[string]string
		flags     []string
	}{
		{want: "", files: code},
		{want: "", files: docs, variables: map[string]string{"CI": "true"}, flags: []string{"--pull-request", "7"}},
		{want: "protected", files: docs, variables: map[string]string{"CI": "true"}},
		{want: "protected", files: docs, variables: map[string]string{"JENKINS_URL": "x"}},
		{want: "off", files: docs, variables: map[string]string{"CISAVE": "off"}},
		{want: "ci-full", files: docs, message: "[ci full]"},
		{want: "build-files", files: files{"requirements.txt": "x"}},
		{want: "build-files", files: files{".github/workflows/ci.yml": "x"}},
		{want: "cisave-files", files: files{".cisave.toml": "ignore = ['**']\nguards.off = ['build-files']"}},
		{want: "unknown-files", files: files{"settings.yml": "x"}},
		{want: "unknown-files", files: files{"shop/unused.py": "x = 1"}},
		{want: "changed-tests", files: files{"tests/test_new.py": "def test_new(): pass"}},
	} {
		r := topic(t)
		runner := clitest.Runner{Program: Command, Variables: c.variables}
		r.Commit("Work "+c.message, c.files)
		flags := append([]string{"--base", "main", "--threshold", "1"}, c.flags...)
		if plan := decide(t, runner, r.Dir, flags...); fmt.Sprint(plan.Guards) != "["+c.want+"]" || (plan.Action == infer.Skip) != (c.want == "") {
			t.Errorf("%v %v: got %s with guards %v, want %q", c.files, c.variables, plan.Action, plan.Guards, c.want)
		}
		expect(t, decide(t, runner, r.Dir, append(flags, "--no-guards")...), infer.Skip, "")
	}
}

func TestADocumentThatATestMayReadIsNotHarmless(t *testing.T) {
	r := topic(t)
	r.Commit("Test the documents", files{"tests/test_other.py": "def test_other(name): open(name + '.md')"})
	r.Write(docs)
	expect(t, decide(t, cisave, r.Dir, "--base=HEAD", "--threshold=1", "--select=all"), infer.Run, `may read "README.md"`)
}

func TestEmbeddedModel(t *testing.T) {
	r := topic(t)
	r.Commit("Update readme", docs)
	harmless := decide(t, cisave, r.Dir, "--base", "main", "--recall", "0.6")
	expect(t, harmless, infer.Skip, "is below the threshold")

	r.Commit("Change the rate", code)
	risky := decide(t, cisave, r.Dir, "--base", "main")
	expect(t, risky, infer.Partial, "1 untried")
	expect(t, decide(t, cisave, r.Dir, "--base", "main", "--technique", "hybridcisave"), infer.Run, "reached by 1 of 2 test files")
	if tax, other := risky.Tests[0], risky.Tests[1]; *risky.Risk <= *harmless.Risk || other.Run || tax.File != "tests/test_tax.py" || !tax.Run || *tax.Risk <= *other.Risk {
		t.Errorf("got %+v", risky)
	}
	text := cisave.OK(t, "decide", "-C", r.Dir, "--base", "main").Stdout
	if !strings.HasPrefix(text, "decision: partial\nrisk: 0.") || !strings.HasSuffix(text, `"tests/test_tax.py": reaches the change at distance 1`+"\n") {
		t.Errorf("got %q", text)
	}
}

func TestDecidingChangesNothingInTheRepository(t *testing.T) {
	r := topic(t)
	r.Write(files{"new.py": "x = 1", "README.md": "edited"})
	snapshot := func() (all []string) {
		testenv.Check(t, filepath.WalkDir(r.Dir, func(path string, _ fs.DirEntry, err error) error {
			content, _ := os.ReadFile(path) // A folder has none.
			all = append(all, path, string(content))
			return err
		}))
		return all
	}
	before := snapshot()
	expect(t, decide(t, cisave, r.Dir, "--base", "main"), infer.Run, "new.py")
	if !slices.Equal(before, snapshot()) {
		t.Error("the repository changed")
	}
}

func TestUsageErrors(t *testing.T) {
	for want, args := range map[string][]string{
		"unknown flag": {"decide", "--bse", "x"}, "between 0 and 1": {"decide", "--recall", "95"}, "choose from": {"decide", "--format", "xml"},
		"one setting": {"decide", "--technique", "gligoric15", "--threshold", "0.1"}, "unknown command": {"decid"}, "model": {"score", "rows.csv"},
		"needs --plan": {"run", "--shard", "1/2", "--", "true"}, "I/N": {"record", "--status=passed", "--shard", "3/2"}, "status": {"record"},
		"but --exit-code": {"record", "--status=passed", "--exit-code=1"}, "at least 1 arg": {"run"}, "invalid argument": {"list", "all", "--plan=p", "--runner=go"},
	} {
		cisave.Fails(t, cli.ExitUsage, want, args...)
	}
}
