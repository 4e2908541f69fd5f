//go:build unix

package tester

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cisave/cisave/internal/component/planner"
	"github.com/cisave/cisave/internal/hub/api"
	"github.com/cisave/cisave/internal/hub/client"
	"github.com/cisave/cisave/internal/hub/hubtest"
	"github.com/cisave/cisave/internal/hub/store"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

// In this graph, app is built on lib. The variable FAIL names the command that is to fail.
const appOnLib = `[platform]
compiler = "echo compiler"
hardware = "echo hardware"
system = "echo system"
variables = ["FLAGS"]
pass = ["FAIL", "CISAVE_HUB_TOKEN"]

[components.lib]
versions = ["main"]
source = "SOURCE"
options = "--small"
build = 'cp data "$CISAVE_PREFIX/lib$CISAVE_OPTIONS"; test "$FAIL" != build'
test = 'test "$FAIL" != lib; test -z "$CISAVE_HUB_TOKEN$UNLISTED"'

[components.app]
versions = ["1"]
requires = "lib"
test = 'cat "$CISAVE_PREFIX"/lib--*; test "$FAIL" != app'
`

// These give, for each step, the component and then its Build, Tests and Outcome.
const (
	fromScratch = "lib made made passed, app no_command made passed"
	libFetched  = "lib reused reused passed, app no_command made passed"
	allReused   = "lib not_needed reused passed, app not_needed reused passed"
)

// A scenario is a way to test app on lib. Its methods return changed copies, which share the hub and lib's repository.
type scenario struct {
	t       *testing.T
	hub     hubtest.Hub
	lib     *gittest.Repo
	graph   string
	token   string
	options Options
}

func newScenario(t *testing.T) scenario {
	lib := gittest.New(t)
	lib.Commit("Start", gittest.Files{"data": "1"})
	h := hubtest.Start(t, hubtest.SQLite(t))
	return scenario{
		t:     t,
		hub:   h,
		lib:   lib,
		graph: strings.Replace(appOnLib, "SOURCE", lib.Dir, 1),
		token: h.Token("app", store.Write),
		options: Options{
			WorkDir:   filepath.Join(t.TempDir(), "work"),
			Variables: []string{"PATH=" + os.Getenv("PATH"), "UNLISTED=1", api.TokenVariable + "=secret"},
		},
	}
}

func (s scenario) withVariables(variables ...string) scenario {
	s.options.Variables = slices.Concat(s.options.Variables, variables)
	return s
}

func (s scenario) withToken(token string) scenario {
	s.token = token
	return s
}

func (s scenario) withEdit(old, replacement string) scenario {
	s.graph = strings.Replace(s.graph, old, replacement, 1)
	return s
}

func (s scenario) again() scenario {
	s.options.Again = true
	return s
}

func (s scenario) run() (reports []Report, log string, err error) {
	s.t.Helper()
	graph := testenv.Must(planner.Load(testenv.WriteFile(s.t, "components.toml", s.graph)))(s.t)
	plan := testenv.Must(planner.Snapshot{Graph: graph}.Plan("app", planner.Snapshot{}))(s.t)
	variables := map[string]string{api.TokenVariable: s.token}

	var logged strings.Builder
	options := s.options
	options.Graph = graph
	options.Hub = testenv.Must(client.New(s.hub.URL, func(name string) string { return variables[name] }))(s.t)
	options.Log = &logged
	reports, err = Run(s.t.Context(), plan, options)
	return reports, logged.String(), err
}

// expect checks the steps of the one configuration, and returns them and the log.
func (s scenario) expect(want string) (steps []Step, log string) {
	s.t.Helper()
	reports, log, err := s.run()
	testenv.Check(s.t, err)
	report := reports[0]

	var summaries []string
	for _, step := range report.Steps {
		summary := fmt.Sprintln(step.Component, step.Build, step.Tests, step.Outcome)
		summaries = append(summaries, strings.TrimSpace(summary))
	}
	if got := strings.Join(summaries, ", "); got != want {
		s.t.Errorf("got  %s\nwant %s\n%s", got, want, log)
	}
	if wantPassed := !strings.Contains(want, "failed"); report.Passed != wantPassed {
		s.t.Errorf("Passed is %v for %s", report.Passed, want)
	}
	return report.Steps, log
}

func (s scenario) expectError(want string) {
	s.t.Helper()
	_, _, err := s.run()
	if err == nil || !strings.Contains(err.Error(), want) {
		s.t.Errorf("got the error %v, want %q", err, want)
	}
}

func TestAResultIsReusedOnlyForAnEqualDescription(t *testing.T) {
	s := newScenario(t)
	s.expect(fromScratch)
	s.withVariables("UNLISTED=2", "FAIL=no").expect(allReused)

	s.withEdit("echo compiler", "echo newer").expect(fromScratch)
	s.withEdit("echo hardware", "echo arm").expect(fromScratch)
	s.withEdit("echo system", "echo bsd").expect(fromScratch)
	s.withEdit("--small", "--fast").expect(fromScratch)
	s.withEdit("cp data", "cp -p data").expect(fromScratch)
	s.withEdit("!= lib", "!= other").expect(fromScratch)
	s.withEdit("cat ", "wc ").expect(libFetched)
	s.withVariables("FLAGS=-O3").expect(fromScratch)

	s.lib.Write(gittest.Files{"data": "2"})
	s.expectError("uncommitted changes")
	s.lib.Commit("The branch moves", nil)
	s.expect(fromScratch)
}

func TestOnlyRelocatableWorkIsReusedInAnotherFolder(t *testing.T) {
	here := newScenario(t)
	elsewhere := here
	elsewhere.options.WorkDir += "2"
	here.expect(fromScratch)
	elsewhere.expect(fromScratch)

	here.withEdit("[platform]", "[platform]\nrelocatable = true").expect(fromScratch)
	elsewhere.withEdit("[platform]", "[platform]\nrelocatable = true").expect(allReused)
}

func TestAnotherProjectsWorkIsReusedOnlyIfItIsTrusted(t *testing.T) {
	s := newScenario(t)
	s.expect(fromScratch)
	stranger := s.withToken(s.hub.Token("stranger", store.Read))
	testenv.Check(t, s.hub.Store.Share(t.Context(), "app", "stranger", true))
	stranger.expect(fromScratch)

	stranger.options.Trust = []string{"app"}
	steps, _ := stranger.expect(allReused)
	if steps[0].ReusedFrom != "app" {
		t.Errorf("the result is said to be from %q, want app", steps[0].ReusedFrom)
	}
}

func TestAFailureIsNeverReusedAndWithdrawsAPass(t *testing.T) {
	s := newScenario(t)
	s.withVariables("FAIL=build").expect("lib made blocked build_failed, app blocked blocked")
	s.withVariables("FAIL=lib").expect("lib made made tests_failed, app blocked blocked")
	s.expect(fromScratch)

	s.withVariables("FAIL=app").again().expect("lib reused reused passed, app no_command made tests_failed")
	s.expect(libFetched)
}

func TestAReportOverridesAnExitCodeOfZero(t *testing.T) {
	s := newScenario(t)
	reporting := func(report string) scenario {
		return s.withEdit("cat ", fmt.Sprintf(`echo %q >"$CISAVE_REPORT"; cat `, report))
	}

	failure := `<testsuite><testcase name="ok"/><testcase name="coupon"><failure/></testcase></testsuite>`
	steps, _ := reporting(failure).expect("lib made made passed, app no_command made tests_failed")
	if got := steps[1].FailedTests; !slices.Equal(got, []string{"coupon"}) {
		t.Errorf("the failed tests are %q, want only coupon", got)
	}

	_, log := reporting("<testsuite><testcase").expect("lib reused reused passed, app no_command made tests_failed")
	if !strings.Contains(log, "their report cannot be read") {
		t.Errorf("the log is %q", log)
	}
}

func TestAPassIsWithdrawnIfTheComponentNoLongerBuilds(t *testing.T) {
	s := newScenario(t)
	s.expect(fromScratch)
	testenv.Must(s.hub.Store.Prune(t.Context(), "app", time.Now()))(t)

	s.withVariables("FAIL=build").again().expect("lib made blocked build_failed, app blocked blocked")
	s.again().expect(fromScratch)
}

func TestTestingGoesOnWithoutTheHubsHelp(t *testing.T) {
	s := newScenario(t)
	steps, _ := s.withToken(s.hub.Token("app", store.Read)).expect(fromScratch)
	if steps[0].Published {
		t.Error("a token that only reads is said to have published")
	}
	s.expect(fromScratch)

	// Pruning removes the layers, and keeps the results.
	testenv.Must(s.hub.Store.Prune(t.Context(), "app", time.Now()))(t)
	s.again().expect("lib made reused passed, app no_command made passed")
	s.withToken("wrong").expectError("unknown or revoked")

	s.hub.Close()
	_, log := s.expect(fromScratch)
	if !strings.Contains(log, "publishing nothing") {
		t.Errorf("the log is %q", log)
	}
}

func TestAGraphThatCannotBeTestedIsRefused(t *testing.T) {
	s := newScenario(t)
	s.withEdit("echo compiler", " ").expectError("must not be reused with another compiler")
	s.withEdit("echo compiler", "echo compiler >&2").expectError("describes the compiler prints nothing")
	s.withEdit("echo system", "exit 3").expectError("describes the system: exit status 3")
	s.withEdit("test = 'cat", "# test = 'cat").expectError("app has neither a build nor a test command")
	s.withEdit(`["main"]`, `["absent"]`).expectError("the source of lib@absent")
}

func TestOnlyAWorkFolderThatRunMadeIsRemoved(t *testing.T) {
	s := newScenario(t)
	s.expect(fromScratch)
	if _, err := os.Stat(s.options.WorkDir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the work folder is still there: %v", err)
	}

	mine := testenv.WriteFile(t, "mine", "")
	s.options.WorkDir = filepath.Dir(mine)
	s.expectError("exists")
	testenv.Must(os.Stat(mine))(t)
}

func TestTheDefaultWorkFolderIsFixedUnlessComponentsAreRelocatable(t *testing.T) {
	want := filepath.Join(os.TempDir(), "cisave-work")
	if got := defaultWorkDir(planner.Platform{}); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	relocatable := planner.Platform{Relocatable: true}
	first := defaultWorkDir(relocatable)
	if second := defaultWorkDir(relocatable); first == second {
		t.Errorf("two runs would both use %s", first)
	}
}
