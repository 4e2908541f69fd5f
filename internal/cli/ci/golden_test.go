//go:build unix

package ci

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/job/jobtest"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

// goldenSession runs commands in one sandbox, on a fixed clock, and keeps what they print for the golden files.
type goldenSession struct {
	sandbox
	transcript *clitest.Transcript
	// folder is outside the checkout, for plans and other files.
	folder string
}

func newGoldenSession(t *testing.T, name string, s sandbox) *goldenSession {
	s.Clock = time.Date(2024, 2, 1, 12, 0, 0, 0, time.UTC)
	g := &goldenSession{sandbox: s, transcript: clitest.NewTranscript(t, name), folder: t.TempDir()}
	g.transcript.MaskText(" -C "+s.Dir, "")
	g.transcript.MaskPattern(regexp.QuoteMeta(filepath.Dir(g.folder))+`/\d+`, "TMP")
	// The last digits of a risk depend on the processor.
	g.transcript.MaskPattern(`(0\.\d{6})\d+`, "$1")
	return g
}

// newGoldenShop returns a session on a new branch of the shop, whose suite "unit" has passed on main.
func newGoldenShop(t *testing.T, name string) *goldenSession {
	var g *goldenSession
	jobtest.NewShopTestedBy(t, func(repo *gittest.Repo, report string) {
		g = newGoldenSession(t, name, newSandbox(t, repo))
		g.record("--suite=unit", "--status=passed", "--full", report)
	})
	return g
}

// show adds a command to the transcript. The line is split at spaces, and the further arguments follow it.
func (g *goldenSession) show(line string, args ...string) {
	g.showWith(nil, line, args...)
}

// showWith is like show, with more variables for this command alone.
func (g *goldenSession) showWith(variables []string, line string, args ...string) {
	g.Later += time.Minute
	words := strings.Fields(line)
	g.transcript.Run(g.With(variables...), slices.Concat(words[:1], []string{"-C", g.Dir}, words[1:], args)...)
}

// showFile adds a file of the session's folder to the transcript, and removes it.
func (g *goldenSession) showFile(name string) {
	g.transcript.AddFile(name, readFile(g.t, g.file(name)))
	testenv.Check(g.t, os.Remove(g.file(name)))
}

func (g *goldenSession) file(name string) string { return filepath.Join(g.folder, name) }

func (g *goldenSession) gitHubFiles() []string {
	return []string{"GITHUB_OUTPUT=" + g.file("outputs"), "GITHUB_STEP_SUMMARY=" + g.file("summary")}
}

func TestGoldenHelp(t *testing.T) {
	transcript := clitest.NewTranscript(t, "help")
	transcript.Run(cisave, "--help")
	for _, command := range []string{"try", "run", "decide", "list", "record", "explain", "doctor", "score"} {
		transcript.Run(cisave, command, "--help")
	}
}

func TestGoldenUsageErrors(t *testing.T) {
	g := newGoldenShop(t, "usage")
	for _, line := range []string{
		"decide --bse x",
		"decide --recall 95",
		"decide --threshold 2 --pull-request -1",
		"decide --technique gligoric15 --threshold 0.1",
		"decide --percent 5 --select all",
		"decide --time soon",
		"decide --format xml",
		"decide --shards 0",
		"try",
		"try --commits 0 -- true",
		"explain",
		"run",
		"run --shard 1/2 -- true",
		"run --report [ -- true",
		"run --plan p --base main -- true",
		"record",
		"record --status passed --exit-code 1",
		"record --status passed --seconds -1",
		"record --status passed --shard 3/2",
		"list all --plan p --runner go",
		"list include --plan p --runner maven",
	} {
		g.show(line)
	}

	plan := g.file("plan.json")
	g.do("decide", "--shards=2", "--out", plan)
	g.show("run --shard 1/3 --plan", plan, "--", "true")
	g.show("list exclude --runner pytest --shard 1/3 --plan", plan)
	g.show("record --status passed --plan", plan)

	g.Write(files{".cisave.toml": "technique = 'prio'"})
	g.show("decide --time 1m")
	g.Write(files{".cisave.toml": "recal = 0.9"})
	g.show("decide")
	g.show("run -- true")
	g.show("record --status passed")
	g.show("list exclude --runner pytest --plan", plan)
}

func TestGoldenDecide(t *testing.T) {
	g := newGoldenShop(t, "decide")
	g.show("decide --suite other")
	g.Commit("Docs", jobtest.Docs)
	g.show("decide --suite unit --technique abdalkareem19")
	g.show("decide --suite unit --technique abdalkareem19 --format github")

	g.Commit("Code", jobtest.Code)
	g.show("decide --suite unit")
	g.show("decide --suite unit --recall 0.99 --shards 2")
	g.show("decide --suite unit --technique hybridcisave --recall 0.9")
	g.show("decide --suite unit --model", g.folder)
	g.show("decide --suite unit --technique prio --format json")
	g.show("decide --suite unit --percent 50 --shards 2 --format json --out", g.file("plan.json"))
	g.showFile("plan.json")
	for _, flags := range []string{"", "--observe"} {
		g.showWith(g.gitHubFiles(), "decide --suite unit --percent 50 --format github "+flags)
		g.showFile("outputs")
		g.showFile("summary")
	}
}

func TestGoldenRunOfAnUnknownRunner(t *testing.T) {
	g := newGoldenShop(t, "run")
	g.Commit("Docs", jobtest.Docs)
	plan := g.file("plan.json")
	g.do("decide", "--suite=unit", "--technique=abdalkareem19", "--out", plan)
	g.show("run --suite unit --technique abdalkareem19 -- echo ran")
	g.show("run --plan", plan, "--", "echo", "ran")
	g.showWith([]string{"CISAVE=off"}, "run --plan", plan, "--", "echo", "ran")

	g.Commit("Code", jobtest.Code)
	g.show("run --suite unit --base main -- echo ran")
	g.show("run --suite unit --quiet -- echo ran")
	g.show("run --suite unit -- false")
	g.show("run --plan", plan, "--", "echo", "ran")
	g.show("run --suite unit -- no-such-program")
	g.Write(files{"new.txt": "x"})
	g.showWith(g.gitHubFiles(), "run --suite unit -- echo ran")
	g.showFile("outputs")
	g.showFile("summary")
}

func TestGoldenRunOfGoTest(t *testing.T) {
	t.Parallel()
	// The slower of a and u goes to the first shard. As u has no time of its own, it gets that of b.
	p := goProject(t)
	slowStart := `"testing"; "time")` + "\nfunc init() { time.Sleep(time.Second) }"
	p.files["b/b_test.go"] = strings.Replace(p.files["b/b_test.go"], `"testing")`, slowStart, 1)
	s := newRunnerSandbox(t, p)
	g := newGoldenSession(t, "run-go", s.sandbox)
	g.transcript.MaskPattern(`\d+\.\d+s`, "TIME")

	g.show("run --suite unit --", s.command...)
	s.Git("checkout", "-qb", "topic")
	s.setValue("a", 2)
	g.showWith(g.gitHubFiles(), "run --suite unit --", s.command...)
	g.showFile("outputs")
	g.showFile("summary")

	s.setValue("a", 3)
	plan := g.file("plan.json")
	g.do("decide", "--suite=unit", "--shards=2", "--out", plan)
	g.show("run --suite unit --shard 2/2 --plan "+plan+" --", s.command...)
	g.show("run --suite unit --shard 2/2 --plan " + plan + " -- go test -count=1 ./a")

	s.setValue("b", 9)
	g.show("run --suite unit --", s.command...)
}

func TestGoldenList(t *testing.T) {
	g := newGoldenShop(t, "list")
	g.Commit("Code", jobtest.Code)
	plan := g.file("plan.json")
	g.do("decide", "--suite=unit", byHalf, "--out", plan)
	g.Stdin = "tests/test_other.py\ntests/test_tax.py\n"
	for _, kind := range []string{"include", "exclude", "rest"} {
		g.show("list "+kind+" --runner pytest --plan", plan)
		g.show("list "+kind+" --runner pytest --format json --plan", plan)
	}
	g.show("list rest --runner maven --plan", plan)
	g.show("list exclude --runner pytest --format json --plan", g.file("missing.json"))
	g.showWith([]string{"CISAVE=off"}, "list include --runner pytest --plan", plan)

	g.do("decide", "--suite=unit", byHalf, "--shards=2", "--out", plan)
	g.show("list include --runner pytest --shard 2/2 --plan", plan)
	g.Stdin = "tests/test_tax.py\n"
	g.show("list include --runner pytest --shard 2/2 --plan", plan)
	g.Stdin = "nothing\n"
	g.show("list include --runner pytest --plan", plan)
}

func TestGoldenRecord(t *testing.T) {
	g := newGoldenShop(t, "record")
	g.Commit("Code", jobtest.Code)
	passing := jobtest.JUnit(t, "test_tax", "test_other")
	plan := g.file("plan.json")
	g.do("decide", "--suite=unit", byHalf, "--out", plan)

	g.show("record --status passed --dry-run")
	repeatsAName := jobtest.JUnit(t, "test_tax!", "test_tax", "test_other!")
	g.show("record --status failed --dry-run --format json", repeatsAName)
	g.show("record --status passed --plan", plan, passing)
	g.show("record --status passed", passing, testenv.WriteFile(t, "notes.txt", "no report"))
	g.show("record --status passed --full")
	g.show("record --status passed --full", jobtest.JUnit(t, "test_tax", "test_gone"))
	g.show("record --status cancelled --full")
	g.show("record --exit-code 1 --full", jobtest.JUnit(t, "test_tax!"))
	g.show("record --status failed --plan", g.file("missing.json"))
	g.show("record --status failed --full", g.file("missing.xml"))
	g.show("record --status passed --full", g.file("missing.xml"))

	g.do("decide", "--suite=unit", "--shards=2", "--base=main", "--select=all", "--out", plan)
	g.show("record --status passed --shard 1/2 --plan", plan, jobtest.JUnit(t, "test_tax"))
	g.Write(files{"shop/tax.py": "RATE = 3\n"})
	g.show("record --status passed --shard 1/2 --plan", plan, passing)
	g.show("record --status passed --full", passing)
	g.Later -= time.Minute
	g.show("record --status passed --full", passing)
}

func TestGoldenDoctor(t *testing.T) {
	g := newGoldenShop(t, "doctor")
	g.show("doctor --suite unit")
	g.Commit("Docs", jobtest.Docs)
	g.show("doctor --suite unit")
	g.show("doctor --suite unit --format json")
	g.show("doctor --history", g.file("none"), "--", "make", "test")
	g.show("doctor --history", testenv.WriteFile(t, "history.db", strings.Repeat("damaged ", 1000)))

	g.Write(files{".cisave.toml": "observe = true\nmodel = 'missing'"})
	g.record("--suite=dirty", "--status=passed", "--full")
	g.record("--suite=failing", "--status=failed", "--full", jobtest.JUnit(t, "test_gone!"))
	g.showWith([]string{"CI=true", "CISAVE=off"}, "doctor")
	g.Write(files{".cisave.toml": "recal = 0.9"})
	g.show("doctor --format json")
}

func TestGoldenScore(t *testing.T) {
	transcript := clitest.NewTranscript(t, "score")
	transcript.MaskPattern(regexp.QuoteMeta(filepath.Dir(t.TempDir()))+`/\d+`, "TMP")
	path := writeStump(t, "age", "size")
	rows := testenv.WriteFile(t, "rows.csv", "size,age\n0,7\n1,7\n")
	transcript.Run(cisave, "score", "--model", path, rows)
	transcript.Run(cisave, "score", "--model", path, "--format", "json", rows)
	transcript.Run(cisave, "score", "--model", path, testenv.WriteFile(t, "rows.csv", "age\n7\n"))
	transcript.Run(cisave, "score", "--model", testenv.WriteFile(t, "cut.txt", "tree\nversion=v4\n"), rows)
	transcript.Run(cisave, "score", rows)
}

func TestShellCompletesCommandsAndChoices(t *testing.T) {
	if script := cisave.OK(t, "completion", "bash").Stdout; !strings.Contains(script, "__complete") {
		t.Errorf("the script is %q", script)
	}
	// The script calls the program in this way.
	for typed, want := range map[string]string{"cul": "culprit\t", "decide --select dep": "dependencies\n"} {
		got := cisave.OK(t, append([]string{"__complete"}, strings.Fields(typed)...)...).Stdout
		if !strings.HasPrefix(got, want) {
			t.Errorf("%q is completed by %q", typed, got)
		}
	}
}
