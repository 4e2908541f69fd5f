//go:build unix

package hubcli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/hub/hubtest"
	"github.com/cisave/cisave/internal/hub/store"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

// maskedFolder returns a temporary folder that holds some files, and that a transcript calls by a fixed name.
func maskedFolder(t *testing.T, s *clitest.Transcript, name string, files map[string]string) string {
	dir := t.TempDir()
	for file, text := range files {
		testenv.Check(t, os.WriteFile(filepath.Join(dir, file), []byte(text), 0o600))
	}
	s.MaskText(dir, name)
	return dir
}

// maskedHub returns an empty hub, which a transcript calls HUB.
func maskedHub(t *testing.T, s *clitest.Transcript) hubtest.Hub {
	h := hubtest.Start(t, hubtest.SQLite(t))
	s.MaskText(h.URL, "HUB")
	return h
}

func TestHelpOutput(t *testing.T) {
	s := clitest.NewTranscript(t, "help")
	var visit func(cmd *cobra.Command)
	visit = func(cmd *cobra.Command) {
		subcommands := strings.Fields(cmd.CommandPath())[1:]
		s.Run(cisaveHub, append(subcommands, "--help")...)
		for _, child := range cmd.Commands() {
			visit(child)
		}
	}
	visit(Command(cli.Env{}))
}

func TestPlanOutput(t *testing.T) {
	const graph = "testdata/components.toml"
	s := clitest.NewTranscript(t, "plan")
	current := string(testenv.Must(os.ReadFile(graph))(t))
	dir := maskedFolder(t, s, "DIR", map[string]string{
		"earlier.toml":    strings.Replace(current, `["3.8"]`, `["3.7"]`, 1),
		"impossible.toml": strings.Replace(current, `zlib >= 1.3"`, `zlib >= 1.3", "openssl > 1.1", "zlib < 1.3"`, 1),
	})

	s.Run(cisaveHub, "plan", "-f", graph)
	s.Run(cisaveHub, "plan", "openssl", "-f", graph)
	s.Run(cisaveHub, "plan", "shop", "-f", graph, "--released", "openssl@3.0", "--format", "json")
	s.Run(cisaveHub, "plan", "shop", "-f", graph, "--since", dir+"/earlier.toml")
	s.Run(cisaveHub, "plan", "-f", graph, "--since", graph)
	s.Run(cisaveHub, "plan", "-f", graph, "--since", graph, "--format", "json")

	s.Run(cisaveHub, "plan", "curl", "-f", graph)
	s.Run(cisaveHub, "plan", "-f", graph, "--released", "zlib@9")
	s.Run(cisaveHub, "plan", "-f", graph, "--released", "zlib@1.3", "--since", graph)
	s.Run(cisaveHub, "plan", "-f", graph, "--since", dir+"/absent.toml")
	s.Run(cisaveHub, "plan", "-f", dir+"/impossible.toml")
}

func TestSimulateOutput(t *testing.T) {
	const graph = "testdata/components.toml"
	const releases = "testdata/releases.toml"
	s := clitest.NewTranscript(t, "simulate")
	timeline := string(testenv.Must(os.ReadFile(releases))(t))
	dir := maskedFolder(t, s, "DIR", map[string]string{
		"late.toml": strings.Replace(timeline, "start = 2023", "start = 2024", 1),
	})

	s.Run(cisaveHub, "simulate", releases, "-f", graph)
	s.Run(cisaveHub, "simulate", releases, "-f", graph, "--orders", "4", "--seed", "7", "--format", "json")
	s.Run(cisaveHub, "simulate", releases, "-f", graph, "--orders", "0")
	s.Run(cisaveHub, "simulate", dir+"/late.toml", "-f", graph)
}

func TestLayerOutput(t *testing.T) {
	s := clitest.NewTranscript(t, "layer")
	before := maskedFolder(t, s, "BEFORE", map[string]string{"kept": "1", "removed": "2"})
	after := maskedFolder(t, s, "AFTER", map[string]string{"kept": "1", "added": "3"})
	layer := maskedFolder(t, s, "DIR", nil) + "/change.tgz"

	s.Run(cisaveHub, "layer", "sign", before)
	s.Run(cisaveHub, "layer", "sign", after)
	captured := s.Run(cisaveHub, "layer", "capture", after, "--base", before, "--out", layer)
	digest := strings.TrimSpace(captured.Stdout)
	s.MaskText(digest, "LAYER_DIGEST") // The compressed bytes may change with the release of Go.
	s.Run(cisaveHub, "layer", "apply", layer, before, "--digest", "sha256:0")
	s.Run(cisaveHub, "layer", "apply", layer, before, "--digest", digest)

	s.Run(cisaveHub, "layer", "apply", layer, before, "--digest", digest)
	s.Run(cisaveHub, "layer", "capture", after, "--out", after+"/change.tgz")
	s.Run(cisaveHub, "layer", "capture", after+"/absent", "--out", layer)
	s.Run(cisaveHub, "layer", "sign", after+"/absent")
}

func TestAdministrationOutput(t *testing.T) {
	s := clitest.NewTranscript(t, "admin")
	s.MaskPattern(`\d{4}-\d\d-\d\d`, "YYYY-MM-DD")
	s.MaskPattern(`("created_at": )\d+`, "${1}TIME")
	s.MaskPattern(`\b[0-9a-f]{12}\b`, "TOKEN_ID____")
	dir := maskedFolder(t, s, "DIR", nil)
	admin := cisaveHub.With("CISAVE_HUB_DATABASE=" + dir + "/hub.db")

	s.Run(admin, "token", "list")
	reading := s.Run(admin, "token", "create", "shop", "--label", "pull requests")
	writing := s.Run(admin, "token", "create", "zlib", "--access", "write")
	s.MaskText(strings.TrimSpace(reading.Stdout), "SECRET")
	s.MaskText(strings.TrimSpace(writing.Stdout), "SECRET")
	s.Run(admin, "token", "create", "Shop/x")
	s.Run(admin, "token", "list")
	listed := s.Run(admin, "token", "list", "--format", "json")
	id := clitest.Decode[[]store.Token](t, listed.Stdout)[0].ID
	s.Run(admin, "token", "revoke", id)
	s.Run(admin, "token", "revoke", id)

	s.Run(admin, "project", "shop")
	s.Run(admin, "project", "shop", "--public", "--share-with", "zlib")
	s.Run(admin, "project", "shop", "--format", "json")
	s.Run(admin, "project", "shop", "--public=false", "--unshare", "zlib")
	s.Run(admin, "project", "shop", "--share-with", "zlb")

	s.Run(admin, "prune", "shop")
	s.Run(admin, "prune", "shop", "--days", "0")
	s.Run(admin, "prune", "curl")

	s.Run(admin, "serve", "--listen", "127.0.0.1:0", "--tls-cert", dir+"/cert.pem")
	s.Run(admin, "serve", "--listen", "127.0.0.1:0", "--tls-cert", dir+"/cert.pem", "--tls-key", dir+"/key.pem")
}

// In this graph, shop's tests pass on money@1 and fail on money@2, and money@3 does not build.
const shopOnMoney = `[platform]
compiler = "echo compiler"
hardware = "echo hardware"
system = "echo system"
relocatable = true

[components.money]
versions = ["1", "2", "3"]
source = "MONEY"
build = 'test $CISAVE_VERSION != 3; echo $CISAVE_VERSION >"$CISAVE_PREFIX/money"'
test = 'echo "money is fine"'

[components.tax]
versions = ["1"]
requires = "money"
build = 'touch "$CISAVE_PREFIX/tax"'

[components.shop]
versions = ["1"]
requires = "money and tax"
test = '''grep -q 1 "$CISAVE_PREFIX/money" ||
  echo '<testsuite><testcase name="coupon"><failure/></testcase></testsuite>' >"$CISAVE_REPORT"'''
`

func TestTestAndUsersOutput(t *testing.T) {
	s := clitest.NewTranscript(t, "test")
	s.MaskPattern(`in \d+\.\d s`, "in N s")
	s.MaskPattern(`("(build_seconds|test_seconds|layer_bytes)": )(0\.|[1-9])[\d.e-]*`, "${1}N")
	s.MaskPattern(`("at": )"[^"]*"`, "${1}TIME")

	money := gittest.New(t)
	for _, version := range []string{"1", "2", "3"} {
		money.Commit("Release "+version, nil)
		money.Git("tag", version)
	}
	graph := strings.Replace(shopOnMoney, "MONEY", money.Dir, 1)
	dir := maskedFolder(t, s, "DIR", map[string]string{
		"components.toml":  graph,
		"no-compiler.toml": strings.Replace(graph, `compiler = "echo compiler"`, "", 1),
	})
	file := "--file=" + dir + "/components.toml"

	h := maskedHub(t, s)
	tax := cisaveHub.With(h.Variables("tax", store.Write)...)
	shop := cisaveHub.With(h.Variables("shop", store.Write)...)
	reader := cisaveHub.With(h.Variables("shop", store.Read)...)
	testenv.Check(t, h.Store.Share(t.Context(), "tax", "shop", true))

	s.Run(reader, "test", "tax", file, "--released", "money@1")
	s.Run(tax, "test", "tax", file)
	s.Run(shop, "test", "shop", file, "--trust", "tax")
	s.Run(shop, "test", "shop", file, "--released", "money@1")
	s.Run(shop, "test", "shop", file, "--released", "money@1", "--again", "--format", "json")
	s.Run(shop, "test", "shop", file, "--since", dir+"/components.toml", "--format", "json")
	s.Run(shop, "test", file, "--work", dir)
	s.Run(shop, "test", file, "--hub", "hub")
	s.Run(shop, "test", "--file", dir+"/no-compiler.toml")

	s.Run(shop, "users", "money@1")
	s.Run(shop, "users", "money@2")
	s.Run(tax, "users", "money@2", "--format", "json")
	s.Run(shop, "users", "money@3")
	s.Run(shop, "users", "money")
	s.Run(shop, "users", "mon/ey@1")
}

func TestCoverageAndAffectedOutput(t *testing.T) {
	const source = `package money

const rate = 20

func Tax(cents int) int {
	return cents * rate / 100
}

func Discount(cents, off int) int {
	return cents - off
}
`
	const profile = "mode: set\nexample.invalid/money/money.go:5.25,7.2 1 %d\n" +
		"example.invalid/money/money.go:9.35,11.2 1 %d\n"
	s := clitest.NewTranscript(t, "coverage")
	money := firstRelease(t, gittest.Files{"go.mod": "module example.invalid/money\n", "money.go": source})
	s.MaskText(money.Dir, "MONEY")
	dir := maskedFolder(t, s, "DIR", map[string]string{
		"TestGross.out":  fmt.Sprintf(profile, 1, 0),
		"TestCoupon.out": fmt.Sprintf(profile, 0, 1),
		"all.info":       "TN:test_refund\nSF:/build/money.go\nDA:6,0\nDA:10,3\nend_of_record\n",
		"broken.out":     fmt.Sprintf(profile, 1, 0) + "example.invalid/money/money.go:9.35,\n",
	})
	user := cisaveHub.With(maskedHub(t, s).Variables("shop", store.Write)...)
	from := "--source=" + money.Dir

	s.Run(user, "affected", "money", from)
	s.Run(user, "coverage", "money", dir+"/TestGross.out", dir+"/TestCoupon.out", "--user", "shop", from)
	s.Run(user, "coverage", "money", dir+"/all.info", "--user", "till", from, "--strip", "/build")
	s.Run(user, "coverage", "money", dir+"/all.info", "--user", "till", from)
	s.Run(user, "coverage", "money", dir+"/all.info", "--user", "till", from, "--strip", "/")
	s.Run(user, "coverage", "money", dir+"/broken.out", "--user", "shop", from)
	s.Run(user, "coverage", "money", dir+"/TestGross.out", "--user", "shop")
	s.Run(user, "affected", "money", from)

	money.Write(gittest.Files{"money.go": strings.Replace(source, "cents - off", "cents + off", 1)})
	s.Run(user, "coverage", "money", dir+"/TestGross.out", "--user", "shop", from)
	s.Run(user, "affected", "money", from)
	s.Run(user, "affected", "money", from, "--user", "shop")
	s.Run(user, "affected", "money", from, "--user", "till", "--format", "json")
	s.Run(user, "affected", "money", from, "--user", "nobody")

	money.Commit("Raise the rate", gittest.Files{"money.go": strings.Replace(source, "rate = 20", "rate = 21", 1)})
	s.Run(user, "affected", "money", from, "--revision", "HEAD")
}
