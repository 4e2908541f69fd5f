package ci

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job/jobtest"
	"github.com/cisave/cisave/internal/job/plans"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

var cisave = clitest.Runner{Program: Command}

type files = gittest.Files

// sandbox calls cisave as a pipeline would: in a real repository, with a store elsewhere.
type sandbox struct {
	clitest.Runner
	*gittest.Repo
	t *testing.T
}

// newSandbox returns a sandbox in which nothing has been recorded.
func newSandbox(t *testing.T, repo *gittest.Repo) sandbox {
	return sandbox{Runner: cisave.With("CISAVE_HISTORY=" + t.TempDir()), Repo: repo, t: t}
}

// newTestedShop returns the shop, on a branch off main. Main has passed in full, with the given variables.
func newTestedShop(t *testing.T, variables ...string) sandbox {
	t.Helper()
	var s sandbox
	jobtest.NewShopTestedBy(t, func(repo *gittest.Repo, report string) {
		s = newSandbox(t, repo).with(variables...)
		s.record("--status=passed", "--full", report)
	})
	return s
}

// with returns a sandbox in the same repository that has more variables, given as NAME=VALUE.
func (s sandbox) with(variables ...string) sandbox {
	s.Runner = s.With(variables...)
	return s
}

// arguments puts the repository's folder after the words of a command, such as "history export".
func (s sandbox) arguments(command string, args []string) []string {
	return slices.Concat(strings.Fields(command), []string{"-C", s.Dir}, args)
}

// try runs a command, whatever its exit code.
func (s sandbox) try(command string, args ...string) clitest.Result {
	s.t.Helper()
	return s.Run(s.t, s.arguments(command, args)...)
}

// do runs a command that must succeed.
func (s sandbox) do(command string, args ...string) clitest.Result {
	s.t.Helper()
	return s.OK(s.t, s.arguments(command, args)...)
}

// expectError runs a command that must exit with the code, print no data, and give the message.
func (s sandbox) expectError(code int, message, command string, args ...string) {
	s.t.Helper()
	s.Fails(s.t, code, message, s.arguments(command, args)...)
}

func (s sandbox) decide(flags ...string) plans.Plan {
	s.t.Helper()
	printed := s.do("decide", append([]string{"--format=json"}, flags...)...).Stdout
	return clitest.Decode[plans.Plan](s.t, printed)
}

// decideByRules uses the technique that skips exactly the harmless changes.
func (s sandbox) decideByRules(flags ...string) plans.Plan {
	s.t.Helper()
	return s.decide(append(flags, "--technique=abdalkareem19")...)
}

// record returns the command's messages.
func (s sandbox) record(args ...string) string {
	s.t.Helper()
	return s.do("record", args...).Stderr
}

// passBothTests records a full run in which both of the shop's tests pass.
func (s sandbox) passBothTests(flags ...string) {
	s.t.Helper()
	s.record(append(flags, "--status=passed", "--full", jobtest.JUnit(s.t, "test_tax", "test_other"))...)
}

// shell gives `cisave run` a script, which is a runner that it does not know.
func (s sandbox) shell(script string, flags ...string) clitest.Result {
	s.t.Helper()
	return s.try("run", append(flags, "--", "sh", "-c", script)...)
}

func (s sandbox) lastRecord() history.Record {
	s.t.Helper()
	return jobtest.LastRecord(s.t, s.Variables["CISAVE_HISTORY"])
}

// newPlanFile returns a path for a plan, outside any checkout.
func newPlanFile(t *testing.T) string { return filepath.Join(t.TempDir(), "plan.json") }

func readFile(t *testing.T, path string) string {
	t.Helper()
	return string(testenv.Must(os.ReadFile(path))(t))
}

func sortWords(text string) string { return strings.Join(slices.Sorted(strings.FieldsSeq(text)), " ") }
