//go:build unix

package hubcli

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/hub/hubtest"
	"github.com/cisave/cisave/internal/hub/store"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

// The chain is shop on tax on money, in C. Each links the library that its provider built, and money's own test misses discount.
const (
	moneySource = "int percent(int cents, int rate) {\n  return cents * rate / 100;\n}\n\nint discount(int cents, int off) {\n  return cents - off;\n}\n"
	chain       = `[platform]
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
	shopTests = `#include <stdio.h>
int gross(int), discount(int, int);
void check(const char *name, int ok) { printf("<testcase name='%s'>%s</testcase>", name, ok ? "" : "<failure/>"); }
int main(void) {
  printf("<testsuite>");
  check("gross", gross(100) == 120);
  check("coupon", discount(100, 30) == 70);
  printf("</testsuite>");
}
`
)

func release(t *testing.T, files gittest.Files) *gittest.Repo {
	r := gittest.New(t)
	r.Commit("Start", files)
	r.Git("tag", "1")
	return r
}

func TestTwoTestersShareAChainAndAProviderSeesWhomItBroke(t *testing.T) {
	testenv.Program(t, "cc")
	hubtest.OnEach(t, func(t *testing.T, database string) {
		h := hubtest.Start(t, database)
		work := filepath.Join(t.TempDir(), "work")
		money := release(t, gittest.Files{"lib.c": moneySource, "test.c": "int percent(int, int);\nint main(void) { return percent(200, 5) != 10; }\n"})
		tax := release(t, gittest.Files{"lib.c": "int percent(int, int);\nint gross(int cents) { return cents + percent(cents, 20); }\n", "test.c": "int gross(int);\nint main(void) { return gross(10) != 12; }\n"})
		text := strings.NewReplacer("MONEY", money.Dir, "TAX", tax.Dir, "SHOP", release(t, gittest.Files{"test.c": shopTests}).Dir).Replace(chain)
		before := testenv.WriteFile(t, "c.toml", strings.Replace(text, `, "2"`, "", 1))
		after := testenv.WriteFile(t, "c.toml", text)
		first := testerProcess{cisaveHub.With(h.Variables("tax", store.Write)...), work, t}
		second := testerProcess{cisaveHub.With(h.Variables("shop", store.Write)...), work, t}
		provider := cisaveHub.With(h.Variables("money", store.Read)...)
		for _, share := range [][2]string{{"tax", "shop"}, {"tax", "money"}, {"shop", "money"}} {
			testenv.Check(t, h.Store.Share(t.Context(), share[0], share[1], true))
		}

		first.expect("money made made passed, tax made made passed", "tax", "-f", before)
		second.expect("money reused reused passed, tax reused reused passed, shop made made passed", "shop", "-f", before, "--trust", "tax")
		second.expect("money not_needed reused passed, tax not_needed reused passed, shop not_needed reused passed", "shop", "-f", before, "--trust", "tax")

		money.Commit("Seed a fault", gittest.Files{"lib.c": strings.Replace(moneySource, "cents - off", "cents + off", 1)})
		money.Git("tag", "2")
		provider.Fails(t, cli.ExitFailed, "has been tested on money@2", "users", "money@2")
		first.expect("money made made passed, tax made made passed", "tax", "-f", after, "--since", before)
		second.expect("money reused reused passed, tax reused reused passed, shop made made tests_failed", "shop", "-f", after, "--released", "money@2", "--trust", "tax")
		want := "BROKE shop@1 on money@2, tax@1, of the project shop; tests failed: coupon; it passed with 1 " + money.Git("rev-parse", "--short=12", "1") + "\npassed tax@1 on money@2, of the project tax\n"
		if result := provider.Run(t, "users", "money@2"); result.Code != cli.ExitFailed || result.Stdout != want {
			t.Errorf("got %+v, want %q", result, want)
		}
		provider.OK(t, "users", "money@1")

		mended := testenv.WriteFile(t, "c.toml", strings.Replace(text, "cc test.c -o shop", `sed s/70/130/ test.c >new.c && cc new.c -o shop`, 1))
		second.expect("money reused reused passed, tax reused reused passed, shop made made passed", "shop", "-f", mended, "--released", "money@2", "--trust", "tax")
		provider.OK(t, "users", "money@2")
	})
}

func TestASeededFaultSelectsAndFailsTheRightTestOfAUser(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles Go tests")
	}
	const source = "package money\n\nfunc Percent(cents, rate int) int {\n\treturn cents * rate / 100\n}\n\nfunc Discount(cents, off int) int {\n\treturn cents - off\n}\n"
	money := release(t, gittest.Files{"go.mod": "module example.invalid/money\n", "money.go": source})
	tax := release(t, gittest.Files{"go.mod": "module example.invalid/tax\n", "tax.go": "package tax\nimport \"example.invalid/money\"\nfunc Gross(cents int) int { return cents + money.Percent(cents, 20) }\n"})
	shop := release(t, gittest.Files{"go.mod": "module example.invalid/shop\n", "go.work": "go 1.26\nuse (\n.\n" + money.Dir + "\n" + tax.Dir + "\n)\n", "shop_test.go": `package shop
import ("testing"; "example.invalid/money"; "example.invalid/tax")
func TestGross(t *testing.T) { if tax.Gross(100) != 120 { t.Fail() } }
func TestCoupon(t *testing.T) { if money.Discount(100, 30) != 70 { t.Fail() } }
func TestNeither(t *testing.T) {}
`})
	passes := func(test string, flags ...string) bool {
		cmd := exec.CommandContext(t.Context(), "go", append([]string{"test", "-vet=off", "-run", "^" + test + "$"}, flags...)...)
		cmd.Dir = shop.Dir
		cmd.Env = append(os.Environ(), "GOPROXY=off", "GOFLAGS=")
		out, err := cmd.CombinedOutput()
		if err != nil && !strings.Contains(string(out), "--- FAIL: "+test) {
			t.Fatalf("%v: %s", err, out)
		}
		return err == nil
	}
	upload := []string{"coverage", "money", "--user", "shop", "--source", money.Dir}
	for _, test := range []string{"TestGross", "TestCoupon", "TestNeither"} {
		upload = append(upload, filepath.Join(t.TempDir(), test+".out"))
		if !passes(test, "-coverpkg=example.invalid/money", "-coverprofile="+upload[len(upload)-1]) {
			t.Fatalf("%s fails without a fault", test)
		}
	}
	hubtest.OnEach(t, func(t *testing.T, database string) {
		h := hubtest.Start(t, database)
		user := cisaveHub.With(h.Variables("shop", store.Write)...)
		provider := cisaveHub.With(h.Variables("money", store.Read)...)
		user.OK(t, upload...)
		provider.Fails(t, cli.ExitFailed, "all of their tests must run", "affected", "money", "--source", money.Dir)
		testenv.Check(t, h.Store.Share(t.Context(), "shop", "money", true))
		for _, fault := range [][3]string{{"cents - off", "cents + off", "TestCoupon"}, {"/ 100", "/ 10", "TestGross"}} {
			money.Write(gittest.Files{"money.go": strings.Replace(source, fault[0], fault[1], 1)})
			if got := provider.OK(t, "affected", "money", "--source", money.Dir).Stdout; got != "shop, of the project shop: rerun 1 of 3 tests\n  - "+fault[2]+"\n" {
				t.Errorf("got %q, want %s", got, fault[2])
			}
			if test := strings.TrimSpace(user.OK(t, "affected", "money", "--source", money.Dir, "--user", "shop").Stdout); passes(test) {
				t.Errorf("%s passes with the fault", test)
			}
			user.Fails(t, cli.ExitFailed, "uncommitted changes", upload...)
		}
		money.Write(gittest.Files{"money.go": source})
		if got := provider.OK(t, "affected", "money", "--source", tax.Dir).Stdout; !strings.Contains(got, "3 of 3 tests, since its coverage is of a commit that this repository lacks") {
			t.Errorf("got %q", got)
		}
	})
}
