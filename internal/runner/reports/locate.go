package reports

import (
	"io/fs"
	"iter"
	"path"
	"strings"

	"github.com/cisave/cisave/internal/repo/source"
)

// Checkout is what is needed to find tests' files.
type Checkout struct {
	FS fs.FS
	// Files lists the paths in FS.
	Files []string
	// Root is the absolute path of FS.
	Root string
	// Dir is the folder in FS where the runner started.
	Dir string
}

// Locate sets each test's File, where exactly one file of code fits. It then notes the files whose tests the report
// does not account for in full. No test may be added afterwards.
func (r *Report) Locate(checkout Checkout) {
	r.checkout = checkout
	r.names = nil // This takes much memory, and only adding a test needs it.

	goTests := newGoIndex(checkout)
	files := newLocator(checkout)
	for i := range r.Tests {
		test := &r.Tests[i]
		switch {
		case i > 0 && test.origin == r.Tests[i-1].origin:
			test.File = r.Tests[i-1].File
		case !goTests.hasTests(test.origin.suite):
			test.File = files.locate(test.origin)
		}
	}
	r.locateGoTests(goTests)
	r.findUnfinished(goTests)
}

// locator finds a file of code from a path or a class's name, in a time that does not grow with the checkout.
type locator struct {
	Checkout
	// code holds the files of code, other than Go tests.
	code FileSet
	// byTail holds a/b.py under "a/b.py" and "b.py", and byStemTail holds it under "a/b" and "b".
	// They are filled when first needed, since runners' plug-ins give exact paths.
	byTail, byStemTail map[string]matches
}

// matches sums up the files that a name fits. A file is near if it is in the runner's folder.
type matches struct {
	count, nearCount int
	// file and nearFile are one of each kind.
	file, nearFile string
}

func (m matches) with(file string, isNear bool) matches {
	m.count++
	m.file = file
	if isNear {
		m.nearCount++
		m.nearFile = file
	}
	return m
}

// only returns the one file that fits or, if several do, the one that is near. Otherwise it returns "".
func (m matches) only() string {
	switch {
	case m.count == 1:
		return m.file
	case m.nearCount == 1:
		return m.nearFile
	default:
		return ""
	}
}

func newLocator(checkout Checkout) *locator {
	l := &locator{Checkout: checkout}
	for _, file := range checkout.Files {
		if source.LanguageOf(file) != source.NotCode && !isGoTestFile(file) {
			l.code.Add(file)
		}
	}
	return l
}

func (l *locator) indexTails() {
	l.byTail = map[string]matches{}
	l.byStemTail = map[string]matches{}
	for file := range l.code {
		isNear := strings.HasPrefix(file, l.Dir+"/")
		for tail := range tails(file) {
			stemTail := strings.TrimSuffix(tail, path.Ext(tail))
			l.byTail[tail] = l.byTail[tail].with(file, isNear)
			l.byStemTail[stemTail] = l.byStemTail[stemTail].with(file, isNear)
		}
	}
}

// tails yields a/b/c, b/c and c for the path a/b/c.
func tails(file string) iter.Seq[string] {
	return func(yield func(string) bool) {
		tail := file
		for yield(tail) {
			_, rest, found := strings.Cut(tail, "/")
			if !found {
				return
			}
			tail = rest
		}
	}
}

// locate returns the file of a test, or "" if there is no single one. Runners put a path or a class's name in any of
// an origin's fields.
func (l *locator) locate(from *origin) string {
	if from.fromPlugin {
		if l.code[from.file] {
			return from.file
		}
		return ""
	}

	if l.byTail == nil {
		l.indexTails()
	}
	for _, name := range []string{from.file, from.class, from.suite} {
		if file := l.byPath(name); file != "" {
			return file
		}
	}
	for _, name := range []string{from.class, from.suite} {
		if file := l.byClass(name); file != "" {
			return file
		}
	}
	return ""
}

// byPath finds a file from its path, which may start from any folder and may be that of another machine.
func (l *locator) byPath(name string) string {
	name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	inRoot, found := strings.CutPrefix(name, l.Root+"/")
	if found && l.code[inRoot] {
		return inRoot
	}
	inDir := path.Join(l.Dir, name)
	if l.code[inDir] {
		return inDir
	}

	for tail := range tails(name) {
		if l.code[tail] {
			return tail
		}
	}
	return l.byTail[name].only()
}

// byClass finds a file from a name such as a.b.C$D or tests.test_a.TestC. It drops parts from the end until one fits.
func (l *locator) byClass(name string) string {
	parts := strings.FieldsFunc(name, func(c rune) bool { return c == '.' || c == '$' })
	for end := len(parts); end > 0; end-- {
		stemTail := strings.Join(parts[:end], "/")
		if file := l.byStemTail[stemTail].only(); file != "" {
			return file
		}
	}
	return ""
}
