package gotest

// This file finds out what a command builds, and from what.

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"go/version"
	"maps"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/runner"
)

// tracerVersion must change whenever the definitions or the recordings come to mean something else.
const tracerVersion = "1"

var (
	// buildSettings are those of `go env` that change what is built.
	buildSettings = strings.Fields(`GOOS GOARCH GOAMD64 GOARM GOARM64 GOEXPERIMENT GOFIPS140 CGO_ENABLED CC CXX
		CGO_CFLAGS CGO_CPPFLAGS CGO_CXXFLAGS CGO_LDFLAGS`)
	otherSettings = strings.Fields(`GOVERSION GOFLAGS GOCACHE GOMODCACHE GOROOT GOHOSTOS GOHOSTARCH`)
	// runtimeVariables are read by Go's runtime, which the test log does not cover.
	runtimeVariables = strings.Fields(`GODEBUG GOGC GOMEMLIMIT GOMAXPROCS GORACE TZ`)
)

// build is a command of `go test`, and the packages that it would build.
type build struct {
	// program is the go command, as the user has named it.
	program  string
	args     arguments
	settings map[string]string
	// named holds the packages that the command names. all also has those that they import, by import path.
	named []goPackage
	all   map[string]goPackage
}

const errNoPackages = runner.CannotNarrow("go list could not name the packages")

// readCommand parses some arguments, and adds the values of the flags in GOFLAGS. It asks go for that setting, which
// may be in a file as well as in a variable.
func readCommand(ctx context.Context, process runner.Process, program string, words []string) *build {
	b := &build{program: program, args: parseArguments(words)}
	// If go cannot start, nor can the tests, and the user sees that error.
	printed, _ := process.Output(ctx, slices.Concat([]string{program, "env", "-json"}, buildSettings, otherSettings))
	_ = json.Unmarshal(printed, &b.settings)

	values := parseArguments(strings.Fields(b.settings["GOFLAGS"])).values
	maps.Copy(values, b.args.values)
	b.args.values = values
	b.args.hasUncachedProfile = b.args.has("coverprofile") && !b.isAtLeast("go1.25")
	return b
}

func (b *build) isAtLeast(release string) bool {
	// The setting may go on to name experiments.
	own, _, _ := strings.Cut(b.settings["GOVERSION"], " ")
	return version.Compare(own, release) >= 0
}

// listPackages finds at least one package, or fails.
func (b *build) listPackages(ctx context.Context, process runner.Process) error {
	if err := checkTestsPackages(b.args); err != nil {
		return err
	}
	flags := []string{"-deps", "-test", "-json=" + listedFields}
	command := slices.Concat([]string{b.program, "list"}, b.args.listFlags, flags, b.args.packages)
	listing, err := process.Output(ctx, command)
	if err != nil || len(listing) == 0 {
		return errNoPackages
	}

	b.all = map[string]goPackage{}
	for decoder := json.NewDecoder(bytes.NewReader(listing)); decoder.More(); {
		var p goPackage
		if err := decoder.Decode(&p); err != nil {
			return errNoPackages
		}
		b.all[p.ImportPath] = p
		if len(p.Match) > 0 && p.ForTest == "" {
			b.named = append(b.named, p)
		}
	}
	// The list has each package after those that it imports, and the command's own order is that of its patterns.
	slices.SortFunc(b.named, func(x, y goPackage) int {
		byPattern := slices.Index(b.args.packages, x.Match[0]) - slices.Index(b.args.packages, y.Match[0])
		if byPattern != 0 {
			return byPattern
		}
		return slices.Compare(strings.Split(x.ImportPath, "/"), strings.Split(y.ImportPath, "/"))
	})
	return nil
}

// testProgram returns the package that go makes to run another's tests. For one without tests, it returns that itself.
func (b *build) testProgram(p goPackage) goPackage {
	if program, hasTests := b.all[p.ImportPath+".test"]; hasTests {
		return program
	}
	return p
}

// partsOf returns the packages that are built for a package's tests, or else for itself.
func (b *build) partsOf(p goPackage) []goPackage {
	parts := []goPackage{p}
	for _, importPath := range b.testProgram(p).Deps {
		parts = append(parts, b.all[importPath])
	}
	return parts
}

// digestOf covers which files and modules a package's tests are built from. What the files hold is compared elsewhere.
func (b *build) digestOf(p goPackage) string {
	digest := sha256.New()
	fmt.Fprintln(digest, b.testProgram(p).DefaultGODEBUG)
	for _, part := range b.partsOf(p) {
		if part.Standard {
			// A job that only lists tests does not know of flags such as -race, which add to the runtime.
			if !strings.HasPrefix(part.ImportPath, "runtime/") && !strings.HasPrefix(part.ImportPath, "internal/") {
				fmt.Fprintln(digest, part.ImportPath)
			}
			continue
		}
		fmt.Fprintln(digest, part.ImportPath, part.Module.describe(), part.GoFiles, part.otherFiles())
	}
	return fmt.Sprintf("%.8x", digest.Sum(nil))
}

func (goTest) Installation(
	ctx context.Context, process runner.Process, program, args []string,
) (trace.Installation, error) {
	if len(program) == 0 {
		program = []string{"go"}
		args = []string{"./..."}
	}
	b := readCommand(ctx, process, program[0], args)
	if err := b.listPackages(ctx, process); err != nil {
		return trace.Installation{}, err
	}

	installation := trace.Installation{
		Home:      b.settings["GOVERSION"],
		Versions:  b.versions(),
		Packages:  map[string]string{},
		Variables: runtimeVariables,
		Details:   b,
	}
	for _, p := range b.named {
		installation.Packages[p.ImportPath] = b.digestOf(p)
	}
	isNative := b.settings["GOOS"] == b.settings["GOHOSTOS"] && b.settings["GOARCH"] == b.settings["GOHOSTARCH"]
	if b.args.has("exec") || !isNative || b.settings["GOOS"] == "windows" {
		installation.CannotTrace = "cisave cannot start the test programs, and so cannot have them log what they use"
	}
	return installation, nil
}

// versions holds only digests of settings and flags, which may hold secrets.
func (b *build) versions() map[string]string {
	digest := func(values ...string) string {
		return fmt.Sprintf("%.4x", sha256.Sum256(fmt.Appendf(nil, "%q", values)))
	}
	var settings []string
	for _, name := range buildSettings {
		settings = append(settings, b.settings[name])
	}
	values := b.args.values
	return map[string]string{
		"Go":                                   b.settings["GOVERSION"],
		"the digest of Go's settings":          digest(settings...),
		"the digest of -run, -skip and -short": digest(values["run"], values["skip"], values["short"]),
		trace.TracerVersion:                    tracerVersion,
	}
}
