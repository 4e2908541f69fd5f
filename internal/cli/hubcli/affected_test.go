//go:build unix

package hubcli

import (
	"fmt"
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

const moneyInGo = `package money

func Percent(cents, rate int) int {
	return cents * rate / 100
}

func Discount(cents, off int) int {
	return cents - off
}
`

const taxInGo = `package tax

import "example.invalid/money"

func Gross(cents int) int { return cents + money.Percent(cents, 20) }
`

const shopTestsInGo = `package shop

import ("testing"; "example.invalid/money"; "example.invalid/tax")

func TestGross(t *testing.T) { if tax.Gross(100) != 120 { t.Fail() } }
func TestCoupon(t *testing.T) { if money.Discount(100, 30) != 70 { t.Fail() } }
func TestNeither(t *testing.T) {}
`

// A goChain is three Go modules in one workspace: shop on tax on money.
type goChain struct {
	money, tax, shop *gittest.Repo
	// profiles holds the file with the coverage of money, for each of shop's tests.
	profiles []string
}

func newGoChain(t *testing.T) goChain {
	var c goChain
	c.money = firstRelease(t, gittest.Files{"go.mod": "module example.invalid/money\n", "money.go": moneyInGo})
	c.tax = firstRelease(t, gittest.Files{"go.mod": "module example.invalid/tax\n", "tax.go": taxInGo})
	c.shop = firstRelease(t, gittest.Files{
		"go.mod":       "module example.invalid/shop\n",
		"go.work":      fmt.Sprintf("go 1.26\nuse (\n.\n%s\n%s\n)\n", c.money.Dir, c.tax.Dir),
		"shop_test.go": shopTestsInGo,
	})

	for _, test := range []string{"TestGross", "TestCoupon", "TestNeither"} {
		profile := filepath.Join(t.TempDir(), test+".out")
		if !c.passes(t, test, "-coverpkg=example.invalid/money", "-coverprofile="+profile) {
			t.Fatalf("%s fails without a fault", test)
		}
		c.profiles = append(c.profiles, profile)
	}
	return c
}

// passes runs one of shop's tests.
func (c goChain) passes(t *testing.T, test string, flags ...string) bool {
	args := append([]string{"test", "-vet=off", "-run", "^" + test + "$"}, flags...)
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir = c.shop.Dir
	cmd.Env = append(os.Environ(), "GOPROXY=off", "GOFLAGS=")
	out, err := cmd.CombinedOutput()
	if err != nil && !strings.Contains(string(out), "--- FAIL: "+test) {
		t.Fatalf("%v: %s", err, out)
	}
	return err == nil
}

func TestASeededFaultSelectsAndFailsTheRightTestOfAUser(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles Go tests")
	}
	hubtest.OnEach(t, newGoChain(t).seedFaults)
}

func (c goChain) seedFaults(t *testing.T, database string) {
	h := hubtest.Start(t, database)
	user := cisaveHub.With(h.Variables("shop", store.Write)...)
	provider := cisaveHub.With(h.Variables("money", store.Read)...)
	upload := append([]string{"coverage", "money", "--user", "shop", "--source", c.money.Dir}, c.profiles...)
	affected := []string{"affected", "money", "--source", c.money.Dir}

	user.OK(t, upload...)
	provider.Fails(t, cli.ExitFailed, "all of their tests must run", affected...)
	testenv.Check(t, h.Store.Share(t.Context(), "shop", "money", true))

	for _, fault := range []struct{ old, replacement, test string }{
		{"cents - off", "cents + off", "TestCoupon"},
		{"/ 100", "/ 10", "TestGross"},
	} {
		c.money.Write(gittest.Files{"money.go": strings.Replace(moneyInGo, fault.old, fault.replacement, 1)})
		want := "shop, of the project shop: rerun 1 of 3 tests\n  - " + fault.test + "\n"
		if got := provider.OK(t, affected...).Stdout; got != want {
			t.Errorf("got %q, want %q", got, want)
		}

		listed := user.OK(t, append(affected, "--user", "shop")...).Stdout
		if test := strings.TrimSpace(listed); c.passes(t, test) {
			t.Errorf("%s passes with the fault", test)
		}
		user.Fails(t, cli.ExitFailed, "uncommitted changes", upload...)
	}
	c.money.Write(gittest.Files{"money.go": moneyInGo})

	inWrongRepository := provider.OK(t, "affected", "money", "--source", c.tax.Dir).Stdout
	const want = "3 of 3 tests, since its coverage is of a commit that this repository lacks"
	if !strings.Contains(inWrongRepository, want) {
		t.Errorf("got %q, want %q", inWrongRepository, want)
	}
}
