//go:build unix

package hubcli

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/component/tester"
	"github.com/cisave/cisave/internal/hub/hubtest"
	"github.com/cisave/cisave/internal/hub/store"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

// The chain is shop on tax on money, in C. Each links the library that its provider built.
const chainGraph = `[platform]
compiler = "cc --version"

[components.money]
versions = ["1", "2"]
source = "MONEY"
build = 'cc -c lib.c && mkdir -p "$CISAVE_PREFIX/lib" && ar rcs "$CISAVE_PREFIX/lib/libmoney.a" lib.o'
test = 'cc test.c lib.o && ./a.out'

[components.tax]
versions = ["1"]
requires = "money"
source = "TAX"
build = 'cc -c lib.c && ar rcs "$CISAVE_PREFIX/lib/libtax.a" lib.o'
test = 'cc test.c lib.o -L"$CISAVE_PREFIX/lib" -lmoney && ./a.out'

[components.shop]
versions = ["1"]
requires = "tax and money"
source = "SHOP"
build = 'cc test.c -o shop -L"$CISAVE_PREFIX/lib" -ltax -lmoney'
test = './shop >"$CISAVE_REPORT"'
`

// The provider's own test misses discount, so only shop sees a fault there.
var moneyInC = gittest.Files{
	"lib.c": `int percent(int cents, int rate) { return cents * rate / 100; }
int discount(int cents, int off) { return cents - off; }
`,
	"test.c": `int percent(int, int);
int main(void) { return percent(200, 5) != 10; }
`,
}

var taxInC = gittest.Files{
	"lib.c": `int percent(int, int);
int gross(int cents) { return cents + percent(cents, 20); }
`,
	"test.c": `int gross(int);
int main(void) { return gross(10) != 12; }
`,
}

var shopInC = gittest.Files{
	"test.c": `#include <stdio.h>
int gross(int), discount(int, int);
void check(const char *name, int ok) { printf("<testcase name='%s'>%s</testcase>", name, ok ? "" : "<failure/>"); }
int main(void) {
  printf("<testsuite>");
  check("gross", gross(100) == 120);
  check("coupon", discount(100, 30) == 70);
  printf("</testsuite>");
}
`,
}

// A team runs "cisave-hub test" on its own component.
type team struct {
	t         *testing.T
	runner    clitest.Runner
	arguments []string
}

// expect runs the command with some more flags.
// It wants, for each step, the component and then its build, tests and outcome.
func (m team) expect(want string, flags ...string) {
	m.t.Helper()
	args := append([]string{"test", "--format", "json"}, m.arguments...)
	result := m.runner.Run(m.t, append(args, flags...)...)
	if result.Stdout == "" {
		m.t.Fatalf("%v gives %+v", flags, result)
	}

	var steps []string
	for _, report := range clitest.Decode[[]tester.Report](m.t, result.Stdout) {
		for _, step := range report.Steps {
			steps = append(steps, fmt.Sprintf("%s %s %s %s", step.Component, step.Build, step.Tests, step.Outcome))
		}
	}
	wantCode := cli.ExitOK
	if strings.Contains(want, "failed") {
		wantCode = cli.ExitFailed
	}
	if got := strings.Join(steps, ", "); got != want || result.Code != wantCode {
		m.t.Errorf("%v exits with %d, and gives\n%s, want\n%s\n%s", flags, result.Code, got, want, result.Stderr)
	}
}

func TestTwoTestersShareAChainAndAProviderSeesWhomItBroke(t *testing.T) {
	testenv.Program(t, "cc")
	hubtest.OnEach(t, shareAChain)
}

func shareAChain(t *testing.T, database string) {
	money := firstRelease(t, moneyInC)
	graph := strings.NewReplacer(
		"MONEY", money.Dir,
		"TAX", firstRelease(t, taxInC).Dir,
		"SHOP", firstRelease(t, shopInC).Dir,
	).Replace(chainGraph)
	before := testenv.WriteFile(t, "before.toml", strings.Replace(graph, `, "2"`, "", 1))
	after := testenv.WriteFile(t, "after.toml", graph)

	h := hubtest.Start(t, database)
	work := filepath.Join(t.TempDir(), "work")
	tax := team{
		t:         t,
		runner:    cisaveHub.With(h.Variables("tax", store.Write)...),
		arguments: []string{"tax", "--work", work},
	}
	shop := team{
		t:         t,
		runner:    cisaveHub.With(h.Variables("shop", store.Write)...),
		arguments: []string{"shop", "--work", work, "--trust", "tax"},
	}
	provider := cisaveHub.With(h.Variables("money", store.Read)...)
	testenv.Check(t, h.Store.Share(t.Context(), "tax", "shop", true))
	testenv.Check(t, h.Store.Share(t.Context(), "tax", "money", true))
	testenv.Check(t, h.Store.Share(t.Context(), "shop", "money", true))

	// The second team builds only its own component, and nothing at all the next time.
	const bothMade = "money made made passed, tax made made passed"
	const bothFetched = "money reused reused passed, tax reused reused passed"
	tax.expect(bothMade, "-f", before)
	shop.expect(bothFetched+", shop made made passed", "-f", before)
	shop.expect("money not_needed reused passed, tax not_needed reused passed, shop not_needed reused passed",
		"-f", before)

	// A new version of money breaks shop, and its provider can see that.
	faulty := strings.Replace(moneyInC["lib.c"], "cents - off", "cents + off", 1)
	money.Commit("Seed a fault", gittest.Files{"lib.c": faulty})
	money.Git("tag", "2")
	provider.Fails(t, cli.ExitFailed, "has been tested on money@2", "users", "money@2")
	tax.expect(bothMade, "-f", after, "--since", before)
	shop.expect(bothFetched+", shop made made tests_failed", "-f", after, "--released", "money@2")

	firstCommit := money.Git("rev-parse", "--short=12", "1")
	want := "BROKE shop@1 on money@2, tax@1, of the project shop; tests failed: coupon; it passed with 1 " +
		firstCommit + "\npassed tax@1 on money@2, of the project tax\n"
	if result := provider.Run(t, "users", "money@2"); result.Code != cli.ExitFailed || result.Stdout != want {
		t.Errorf("got %+v, want %q", result, want)
	}
	provider.OK(t, "users", "money@1")

	// Once shop has adapted, its newer result takes the place of the failure.
	adapted := strings.Replace(graph, "cc test.c -o shop", "sed s/70/130/ test.c >new.c && cc new.c -o shop", 1)
	mended := testenv.WriteFile(t, "mended.toml", adapted)
	shop.expect(bothFetched+", shop made made passed", "-f", mended, "--released", "money@2")
	provider.OK(t, "users", "money@2")
}
