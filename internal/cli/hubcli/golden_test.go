//go:build unix

package hubcli

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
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

// A transcript collects what a series of commands prints, with each stream apart.
// When the test ends, it is compared with NAME.stdout.golden and NAME.stderr.golden in testdata/golden.
type transcript struct {
	t              *testing.T
	stdout, stderr strings.Builder
	masks          []mask
}

// A mask replaces text that differs from run to run.
type mask struct {
	pattern     *regexp.Regexp
	replacement string
}

func newTranscript(t *testing.T, name string) *transcript {
	s := &transcript{t: t}
	t.Cleanup(func() {
		if t.Failed() || t.Skipped() {
			return
		}
		clitest.Golden(t, name+".stdout", s.masked(s.stdout.String()))
		clitest.Golden(t, name+".stderr", s.masked(s.stderr.String()))
	})
	return s
}

func (s *transcript) maskPattern(pattern, replacement string) {
	s.masks = append(s.masks, mask{pattern: regexp.MustCompile(pattern), replacement: replacement})
}

func (s *transcript) maskText(text, replacement string) {
	s.maskPattern(regexp.QuoteMeta(text), replacement)
}

func (s *transcript) masked(text string) string {
	for _, m := range s.masks {
		text = m.pattern.ReplaceAllString(text, m.replacement)
	}
	return text
}

// run adds a command to the transcript, and returns its stdout without the final newline.
func (s *transcript) run(runner clitest.Runner, args ...string) string {
	result := runner.Run(s.t, args...)
	heading := "$ cisave-hub " + strings.Join(args, " ")
	fmt.Fprintf(&s.stdout, "%s\n%s[exit %d]\n\n", heading, result.Stdout, result.Code)
	if result.Stderr != "" {
		fmt.Fprintf(&s.stderr, "%s\n%s\n", heading, result.Stderr)
	}
	return strings.TrimSpace(result.Stdout)
}

// folder returns a temporary folder that holds some files, and that the transcript calls by a fixed name.
func (s *transcript) folder(name string, files map[string]string) string {
	dir := s.t.TempDir()
	for file, text := range files {
		testenv.Check(s.t, os.WriteFile(filepath.Join(dir, file), []byte(text), 0o600))
	}
	s.maskText(dir, name)
	return dir
}

// startHub returns an empty hub, whose address the transcript masks.
func (s *transcript) startHub() hubtest.Hub {
	h := hubtest.Start(s.t, hubtest.SQLite(s.t))
	s.maskText(h.URL, "HUB")
	return h
}

func TestHelpOutput(t *testing.T) {
	s := newTranscript(t, "help")
	var visit func(cmd *cobra.Command)
	visit = func(cmd *cobra.Command) {
		subcommands := strings.Fields(cmd.CommandPath())[1:]
		s.run(cisaveHub, append(subcommands, "--help")...)
		for _, child := range cmd.Commands() {
			visit(child)
		}
	}
	visit(Command(cli.Env{}))
}

func TestPlanOutput(t *testing.T) {
	const graph = "testdata/components.toml"
	s := newTranscript(t, "plan")
	current := string(testenv.Must(os.ReadFile(graph))(t))
	dir := s.folder("DIR", map[string]string{
		"earlier.toml":    strings.Replace(current, `["3.8"]`, `["3.7"]`, 1),
		"impossible.toml": strings.Replace(current, `zlib >= 1.3"`, `zlib >= 1.3", "openssl > 1.1", "zlib < 1.3"`, 1),
	})

	s.run(cisaveHub, "plan", "-f", graph)
	s.run(cisaveHub, "plan", "openssl", "-f", graph)
	s.run(cisaveHub, "plan", "shop", "-f", graph, "--released", "openssl@3.0", "--format", "json")
	s.run(cisaveHub, "plan", "shop", "-f", graph, "--since", dir+"/earlier.toml")
	s.run(cisaveHub, "plan", "-f", graph, "--since", graph)
	s.run(cisaveHub, "plan", "-f", graph, "--since", graph, "--format", "json")

	s.run(cisaveHub, "plan", "curl", "-f", graph)
	s.run(cisaveHub, "plan", "-f", graph, "--released", "zlib@9")
	s.run(cisaveHub, "plan", "-f", graph, "--released", "zlib@1.3", "--since", graph)
	s.run(cisaveHub, "plan", "-f", graph, "--since", dir+"/absent.toml")
	s.run(cisaveHub, "plan", "-f", dir+"/impossible.toml")
}

func TestSimulateOutput(t *testing.T) {
	const graph = "testdata/components.toml"
	const releases = "testdata/releases.toml"
	s := newTranscript(t, "simulate")
	timeline := string(testenv.Must(os.ReadFile(releases))(t))
	dir := s.folder("DIR", map[string]string{
		"late.toml": strings.Replace(timeline, "start = 2023", "start = 2024", 1),
	})

	s.run(cisaveHub, "simulate", releases, "-f", graph)
	s.run(cisaveHub, "simulate", releases, "-f", graph, "--orders", "4", "--seed", "7", "--format", "json")
	s.run(cisaveHub, "simulate", releases, "-f", graph, "--orders", "0")
	s.run(cisaveHub, "simulate", dir+"/late.toml", "-f", graph)
}

func TestLayerOutput(t *testing.T) {
	s := newTranscript(t, "layer")
	before := s.folder("BEFORE", map[string]string{"kept": "1", "removed": "2"})
	after := s.folder("AFTER", map[string]string{"kept": "1", "added": "3"})
	layer := s.folder("DIR", nil) + "/change.tgz"

	s.run(cisaveHub, "layer", "sign", before)
	s.run(cisaveHub, "layer", "sign", after)
	digest := s.run(cisaveHub, "layer", "capture", after, "--base", before, "--out", layer)
	s.maskText(digest, "LAYER_DIGEST") // The compressed bytes may change with the release of Go.
	s.run(cisaveHub, "layer", "apply", layer, before, "--digest", "sha256:0")
	s.run(cisaveHub, "layer", "apply", layer, before, "--digest", digest)

	s.run(cisaveHub, "layer", "apply", layer, before, "--digest", digest)
	s.run(cisaveHub, "layer", "capture", after, "--out", after+"/change.tgz")
	s.run(cisaveHub, "layer", "capture", after+"/absent", "--out", layer)
	s.run(cisaveHub, "layer", "sign", after+"/absent")
}

func TestAdministrationOutput(t *testing.T) {
	s := newTranscript(t, "admin")
	s.maskPattern(`\d{4}-\d\d-\d\d`, "YYYY-MM-DD")
	s.maskPattern(`("created_at": )\d+`, "${1}TIME")
	s.maskPattern(`\b[0-9a-f]{12}\b`, "TOKEN_ID____")
	dir := s.folder("DIR", nil)
	admin := cisaveHub.With("CISAVE_HUB_DATABASE=" + dir + "/hub.db")

	s.run(admin, "token", "list")
	s.maskText(s.run(admin, "token", "create", "shop", "--label", "pull requests"), "SECRET")
	s.maskText(s.run(admin, "token", "create", "zlib", "--access", "write"), "SECRET")
	s.run(admin, "token", "create", "Shop/x")
	s.run(admin, "token", "list")
	listed := s.run(admin, "token", "list", "--format", "json")
	id := clitest.Decode[[]store.Token](t, listed)[0].ID
	s.run(admin, "token", "revoke", id)
	s.run(admin, "token", "revoke", id)

	s.run(admin, "project", "shop")
	s.run(admin, "project", "shop", "--public", "--share-with", "zlib")
	s.run(admin, "project", "shop", "--format", "json")
	s.run(admin, "project", "shop", "--public=false", "--unshare", "zlib")
	s.run(admin, "project", "shop", "--share-with", "zlb")

	s.run(admin, "prune", "shop")
	s.run(admin, "prune", "shop", "--days", "0")
	s.run(admin, "prune", "curl")

	s.run(admin, "serve", "--listen", "127.0.0.1:0", "--tls-cert", dir+"/cert.pem")
	s.run(admin, "serve", "--listen", "127.0.0.1:0", "--tls-cert", dir+"/cert.pem", "--tls-key", dir+"/key.pem")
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
	s := newTranscript(t, "test")
	s.maskPattern(`in \d+\.\d s`, "in N s")
	s.maskPattern(`("(build_seconds|test_seconds|layer_bytes)": )(0\.|[1-9])[\d.e-]*`, "${1}N")
	s.maskPattern(`("at": )"[^"]*"`, "${1}TIME")

	money := gittest.New(t)
	for _, version := range []string{"1", "2", "3"} {
		money.Commit("Release "+version, nil)
		money.Git("tag", version)
	}
	graph := strings.Replace(shopOnMoney, "MONEY", money.Dir, 1)
	dir := s.folder("DIR", map[string]string{
		"components.toml":  graph,
		"no-compiler.toml": strings.Replace(graph, `compiler = "echo compiler"`, "", 1),
	})
	file := "--file=" + dir + "/components.toml"

	h := s.startHub()
	tax := cisaveHub.With(h.Variables("tax", store.Write)...)
	shop := cisaveHub.With(h.Variables("shop", store.Write)...)
	reader := cisaveHub.With(h.Variables("shop", store.Read)...)
	testenv.Check(t, h.Store.Share(t.Context(), "tax", "shop", true))

	s.run(reader, "test", "tax", file, "--released", "money@1")
	s.run(tax, "test", "tax", file)
	s.run(shop, "test", "shop", file, "--trust", "tax")
	s.run(shop, "test", "shop", file, "--released", "money@1")
	s.run(shop, "test", "shop", file, "--released", "money@1", "--again", "--format", "json")
	s.run(shop, "test", "shop", file, "--since", dir+"/components.toml", "--format", "json")
	s.run(shop, "test", file, "--work", dir)
	s.run(shop, "test", file, "--hub", "hub")
	s.run(shop, "test", "--file", dir+"/no-compiler.toml")

	s.run(shop, "users", "money@1")
	s.run(shop, "users", "money@2")
	s.run(tax, "users", "money@2", "--format", "json")
	s.run(shop, "users", "money@3")
	s.run(shop, "users", "money")
	s.run(shop, "users", "mon/ey@1")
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
	s := newTranscript(t, "coverage")
	money := firstRelease(t, gittest.Files{"go.mod": "module example.invalid/money\n", "money.go": source})
	s.maskText(money.Dir, "MONEY")
	dir := s.folder("DIR", map[string]string{
		"TestGross.out":  fmt.Sprintf(profile, 1, 0),
		"TestCoupon.out": fmt.Sprintf(profile, 0, 1),
		"all.info":       "TN:test_refund\nSF:/build/money.go\nDA:6,0\nDA:10,3\nend_of_record\n",
		"broken.out":     fmt.Sprintf(profile, 1, 0) + "example.invalid/money/money.go:9.35,\n",
	})
	user := cisaveHub.With(s.startHub().Variables("shop", store.Write)...)
	from := "--source=" + money.Dir

	s.run(user, "affected", "money", from)
	s.run(user, "coverage", "money", dir+"/TestGross.out", dir+"/TestCoupon.out", "--user", "shop", from)
	s.run(user, "coverage", "money", dir+"/all.info", "--user", "till", from, "--strip", "/build")
	s.run(user, "coverage", "money", dir+"/all.info", "--user", "till", from)
	s.run(user, "coverage", "money", dir+"/all.info", "--user", "till", from, "--strip", "/")
	s.run(user, "coverage", "money", dir+"/broken.out", "--user", "shop", from)
	s.run(user, "coverage", "money", dir+"/TestGross.out", "--user", "shop")
	s.run(user, "affected", "money", from)

	money.Write(gittest.Files{"money.go": strings.Replace(source, "cents - off", "cents + off", 1)})
	s.run(user, "coverage", "money", dir+"/TestGross.out", "--user", "shop", from)
	s.run(user, "affected", "money", from)
	s.run(user, "affected", "money", from, "--user", "shop")
	s.run(user, "affected", "money", from, "--user", "till", "--format", "json")
	s.run(user, "affected", "money", from, "--user", "nobody")

	money.Commit("Raise the rate", gittest.Files{"money.go": strings.Replace(source, "rate = 20", "rate = 21", 1)})
	s.run(user, "affected", "money", from, "--revision", "HEAD")
}
