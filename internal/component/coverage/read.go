package coverage

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cisave/cisave/internal/repo/git"
)

const maxLineBytes = 1 << 20

// ReadForCommit reads Go cover profiles and LCOV files that were measured on a commit of a provider.
// A test is named by LCOV's TN line, or else after its file.
//
// Only the paths that start with the prefix are the provider's.
// If the prefix is empty, they may start with the provider's folder, or with the path of its Go module.
func ReadForCommit(ctx context.Context, repo *git.Repo, commit string, files []string, prefix string) (Profile, error) {
	tree, err := repo.Tree(ctx, commit)
	if err != nil {
		return Profile{}, err
	}
	blobs := map[string]string{}
	for _, file := range tree {
		blobs[file.Path] = file.New.Blob
	}

	prefixes := []string{prefix}
	if prefix == "" {
		prefixes, err = defaultPrefixes(ctx, repo, blobs["go.mod"])
		if err != nil {
			return Profile{}, err
		}
	}
	profile, err := readFiles(files, prefixes)
	if err != nil {
		return Profile{}, err
	}

	covered := slices.Sorted(maps.Keys(profile.Measured))
	isInCommit := func(file string) bool { return blobs[file] != "" }
	if !slices.ContainsFunc(covered, isInCommit) {
		return Profile{}, fmt.Errorf("the provider has none of the covered files, such as %q; "+
			"say with --strip where its paths start", covered[0])
	}
	return profile, nil
}

// defaultPrefixes takes the blob of the provider's go.mod, which is empty if it has none.
func defaultPrefixes(ctx context.Context, repo *git.Repo, goModBlob string) ([]string, error) {
	prefixes := []string{repo.Root()}
	if goModBlob == "" {
		return prefixes, nil
	}
	err := repo.ReadBlobs(ctx, []string{goModBlob}, func(_ int, goMod []byte) {
		prefixes = append(prefixes, modfile.ModulePath(goMod))
	})
	return prefixes, err
}

// readFiles returns the coverage of the paths below any of the prefixes. It is an error if there are none.
func readFiles(files, prefixes []string) (Profile, error) {
	b := newProfileBuilder(prefixes)
	for _, file := range files {
		if err := b.readFile(file); err != nil {
			return Profile{}, err
		}
		// Every file lists the same measured lines, which would otherwise pile up.
		b.profile.Measured.merge()
	}

	if len(b.profile.Measured) == 0 {
		return Profile{}, fmt.Errorf("no covered file is below %q; they have paths such as %q, "+
			"so say with --strip where the provider's start", prefixes, b.lastPath)
	}
	for _, lines := range b.profile.Tests {
		lines.merge()
	}
	return b.profile, nil
}

// A record is what one line of a coverage file says, in either format.
type record struct {
	kind recordKind
	// test is the name in a testHeader. If it is empty, the test is named after the file.
	test string
	// A block says whether the test ran some lines of the source file at a path.
	path  string
	lines Span
	ran   bool
}

type recordKind int

const (
	// invalid is a line of another format, or one that is damaged.
	invalid recordKind = iota
	// ignored is a line that has no bearing on which lines ran.
	ignored
	// testHeader starts the coverage of a test.
	testHeader
	// sourceBoundary starts or ends the blocks of one source file.
	sourceBoundary
	block
)

// A profileBuilder gathers the records of several files into one profile.
type profileBuilder struct {
	profile Profile
	// prefixes have forward slashes, and end in one.
	prefixes []string
	// fileOfTest holds the file that a test is named after, if it is.
	fileOfTest map[string]string
	// lastPath is the path in the latest block. An error shows it as an example.
	lastPath string
	goParser goProfileParser
}

func newProfileBuilder(prefixes []string) *profileBuilder {
	b := &profileBuilder{
		profile:    Profile{Measured: Lines{}, Tests: map[string]Lines{}},
		fileOfTest: map[string]string{},
		goParser:   goProfileParser{parsed: map[string]record{}},
	}
	for _, prefix := range prefixes {
		b.prefixes = append(b.prefixes, strings.TrimSuffix(cleanPath(prefix), "/")+"/")
	}
	return b
}

// readFile decides the format line by line, since a file may be several files of both formats, concatenated.
func (b *profileBuilder) readFile(name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	scanner := bufio.NewScanner(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	scanner.Buffer(nil, maxLineBytes)

	var lcov lcovParser
	var test Lines // It is nil until the first test starts.
	for number := 1; scanner.Scan(); number++ {
		line := strings.TrimSpace(scanner.Text())
		if strings.Contains(line, "\r") {
			return fmt.Errorf("%s, line %d has a carriage return inside; save it with LF or CRLF line ends",
				name, number)
		}
		r := lcov.parseLine(line)
		if r.kind == invalid {
			r = b.goParser.parseLine(line)
		}

		switch {
		case r.kind == invalid, r.kind == block && test == nil:
			return fmt.Errorf("%s, line %d: %.80q is of neither a Go cover profile nor LCOV", name, number, line)
		case r.kind == testHeader, r.kind == sourceBoundary && test == nil:
			test, err = b.startTest(r.test, name)
			if err != nil {
				return err
			}
		case r.kind == block:
			b.addBlock(test, r)
		}
	}

	if err := scanner.Err(); err != nil {
		return err
	}
	if test == nil || lcov.isInsideSource() {
		return fmt.Errorf("%s is empty or cut short, which would hide lines that the test runs; write it again", name)
	}
	return nil
}

// startTest returns the lines of a test, to be added to. Without a name, the test is named after its file.
func (b *profileBuilder) startTest(name, file string) (Lines, error) {
	stem := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
	name = cmp.Or(name, stem)
	if name == stem {
		if other, taken := b.fileOfTest[name]; taken && other != file {
			return nil, fmt.Errorf("%s and %s would both be the test %q; name each file after its test",
				other, file, name)
		}
		b.fileOfTest[name] = file
	}

	if b.profile.Tests[name] == nil {
		b.profile.Tests[name] = Lines{}
	}
	return b.profile.Tests[name], nil
}

func (b *profileBuilder) addBlock(test Lines, r record) {
	b.lastPath = cleanPath(r.path)
	file, isProviders := b.trimPrefix(b.lastPath)
	if !isProviders {
		return
	}

	b.profile.Measured[file] = append(b.profile.Measured[file], r.lines)
	if r.ran {
		test[file] = append(test[file], r.lines)
	}
}

// trimPrefix returns a path as the provider's repository has it. The prefix "./" matches every relative path.
func (b *profileBuilder) trimPrefix(name string) (trimmed string, found bool) {
	for _, prefix := range b.prefixes {
		if strings.HasPrefix(name, prefix) || (prefix == "./" && !path.IsAbs(name)) {
			return strings.TrimPrefix(name, prefix), true
		}
	}
	return "", false
}

// cleanPath also takes a path that was written on Windows, on any system.
func cleanPath(name string) string {
	return path.Clean(strings.ReplaceAll(name, `\`, "/"))
}
