//go:build unix

package hubcli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/component/tester"
	"github.com/cisave/cisave/internal/hub"
	"github.com/cisave/cisave/internal/hub/hubtest"
	"github.com/cisave/cisave/internal/hub/store"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

type testerProcess struct {
	clitest.Runner
	work string
	t    *testing.T
}

func (r testerProcess) with(variables ...string) testerProcess {
	return testerProcess{r.With(variables...), r.work, r.t}
}

// expect takes each component's build, tests and outcome, and returns the log.
func (r testerProcess) expect(want string, args ...string) string {
	r.t.Helper()
	result := r.Run(r.t, append([]string{"test", "--format", "json", "--work", r.work}, args...)...)
	if result.Stdout == "" {
		r.t.Fatalf("%v gives %+v", args, result)
	}
	var steps []string
	for _, report := range clitest.Decode[[]tester.Report](r.t, result.Stdout) {
		for _, s := range report.Steps {
			steps = append(steps, strings.TrimSpace(fmt.Sprint(s.Component, " ", s.Build, " ", s.Tests, " ", s.Outcome)))
		}
	}
	if got := strings.Join(steps, ", "); got != want || (result.Code == cli.ExitOK) == strings.Contains(want, "failed") {
		r.t.Errorf("%v exits with %d, and gives\n%s, want\n%s\n%s", args, result.Code, got, want, result.Stderr)
	}
	return result.Stderr
}

const (
	pair = `[platform]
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
	fromScratch = "lib made made passed, app no_command made passed"
	allReused   = "lib not_needed reused passed, app not_needed reused passed"
)

// pairOf returns a tester of app on lib, and a function that gives the arguments for the file with some replacements.
func pairOf(t *testing.T, h hubtest.Hub) (r testerProcess, lib *gittest.Repo, file func(oldNew ...string) []string) {
	lib = release(t, gittest.Files{"data": "1"})
	r = testerProcess{cisaveHub.With(h.Variables("app", store.Write)...).With("UNLISTED=1"), filepath.Join(t.TempDir(), "work"), t}
	return r, lib, func(oldNew ...string) []string {
		return []string{"app", "-f", testenv.WriteFile(t, "c.toml", strings.NewReplacer(append(oldNew, "SOURCE", lib.Dir)...).Replace(pair))}
	}
}

func TestAResultIsReusedOnlyForAnEqualDescription(t *testing.T) {
	h := hubtest.Start(t, hubtest.SQLite(t))
	r, lib, file := pairOf(t, h)
	r.expect(fromScratch, file()...)
	r.with("UNLISTED=2", "FAIL=no").expect(allReused, file()...)
	for _, change := range [][]string{{"echo compiler", "echo newer"}, {"echo hardware", "echo arm"}, {"echo system", "echo bsd"}, {"--small", "--fast"}, {"cp data", "cp -p data"}, {"!= lib", "!= other"}} {
		r.expect(fromScratch, file(change...)...)
	}
	r.expect("lib reused reused passed, app no_command made passed", file("cat ", "wc ")...)
	r.with("FLAGS=-O3").expect(fromScratch, file()...)
	r.with(h.Variables("stranger", store.Write)...).expect(fromScratch, file()...)

	elsewhere := testerProcess{r.Runner, r.work + "2", t}
	relocatable := file("[platform]", "[platform]\nrelocatable = true")
	elsewhere.expect(fromScratch, file()...)
	r.expect(fromScratch, relocatable...)
	elsewhere.expect(allReused, relocatable...)

	lib.Write(gittest.Files{"data": "2"})
	r.Fails(t, cli.ExitFailed, "uncommitted changes", slices.Concat([]string{"test", "--work", r.work}, file())...)
	lib.Commit("The branch moves", nil)
	r.expect(fromScratch, file()...)
}

func TestAFailureIsNeverReusedAndWithdrawsAPass(t *testing.T) {
	r, _, file := pairOf(t, hubtest.Start(t, hubtest.SQLite(t)))
	r.with("FAIL=build").expect("lib made blocked build_failed, app blocked blocked", file()...)
	r.with("FAIL=lib").expect("lib made made tests_failed, app blocked blocked", file()...)
	r.expect(fromScratch, file()...)
	r.with("FAIL=app").expect("lib reused reused passed, app no_command made tests_failed", append(file(), "--again")...)
	r.expect("lib reused reused passed, app no_command made passed", file()...)
	r.expect("lib reused reused passed, app no_command made tests_failed", file("cat ", `echo "<testsuite><testcase" >"$CISAVE_REPORT"; cat `)...)
}

func TestTestingGoesOnWithoutTheHubsHelp(t *testing.T) {
	h := hubtest.Start(t, hubtest.SQLite(t))
	r, _, file := pairOf(t, h)
	r.with(hub.TokenVariable+"="+h.Token("app", store.Read)).expect(fromScratch, file()...)
	r.expect(fromScratch, file()...)
	testenv.Must(h.Store.Prune(t.Context(), "app", time.Now()))(t)
	r.expect("lib made reused passed, app no_command made passed", append(file(), "--again")...)
	r.with(hub.TokenVariable+"=wrong").Fails(t, cli.ExitFailed, "unknown or revoked", slices.Concat([]string{"test", "--work", r.work}, file())...)
	h.Close()
	if log := r.expect(fromScratch, file()...); !strings.Contains(log, "publishing nothing") {
		t.Errorf("it says %q", log)
	}

	mine := testenv.WriteFile(t, "mine", "")
	r.Fails(t, cli.ExitFailed, "exists", slices.Concat([]string{"test", "--work", filepath.Dir(mine)}, file())...)
	testenv.Must(os.Stat(mine))(t)
}

func TestLayerCommands(t *testing.T) {
	base := filepath.Dir(testenv.WriteFile(t, "old", "1"))
	changed := filepath.Dir(testenv.WriteFile(t, "new", "2"))
	layer := filepath.Join(t.TempDir(), "layer.tgz")
	cisaveHub.Fails(t, cli.ExitUsage, "outside the folder", "layer", "capture", changed, "--out", filepath.Join(changed, "layer"))
	digest := strings.TrimSpace(cisaveHub.OK(t, "layer", "capture", changed, "--base", base, "--out", layer).Stdout)
	if got, want := cisaveHub.OK(t, "layer", "apply", layer, base, "--digest", digest).Stdout, cisaveHub.OK(t, "layer", "sign", changed).Stdout; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	cisaveHub.Fails(t, cli.ExitFailed, "its base is", "layer", "apply", layer, base, "--digest", digest)
}
