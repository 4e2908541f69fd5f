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
	FS    fs.FS
	Files []string
	// Root is the absolute path of FS, and Dir the folder in it where the runner started.
	Root, Dir string
}

// Locate sets each test's File, where exactly one file of code fits.
// It then notes the files whose tests the report does not account for in full.
func (r *Report) Locate(checkout Checkout) {
	r.checkout = checkout
	packages := newGoPackages(checkout)
	l := newLocator(checkout)
	r.names = nil // No test is added from here on, and this takes much memory.
	for i := range r.Tests {
		test := &r.Tests[i]
		switch {
		case i > 0 && test.origin == r.Tests[i-1].origin:
			test.File = r.Tests[i-1].File
		case !packages.has(test.origin.suite):
			test.File = l.locate(test.origin)
		}
	}
	r.locateGoTests(packages)
	r.findUnfinished(checkout, packages)
}

// locator finds a file of code from a path or a class's name, in a time that does not grow with the checkout.
type locator struct {
	Checkout
	code FileSet
	// byTail holds a/b.py under "a/b.py" and "b.py", and byStemTail holds it under "a/b" and "b".
	// They are filled when first needed, since runners' plug-ins give exact paths.
	byTail, byStemTail map[string]fit
}

// fit sums up the files that a name fits: all of them, and those in the runner's folder.
type fit struct {
	file, nearFile   string
	count, nearCount int
}

// only returns the one file that fits, in the runner's folder if several do. It returns "" if there is no such one.
func (f fit) only() string {
	switch {
	case f.count == 1:
		return f.file
	case f.nearCount == 1:
		return f.nearFile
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
	l.byTail = map[string]fit{}
	l.byStemTail = map[string]fit{}
	add := func(index map[string]fit, name, file string) {
		f := index[name]
		f.file = file
		f.count++
		if strings.HasPrefix(file, l.Dir+"/") {
			f.nearFile = file
			f.nearCount++
		}
		index[name] = f
	}
	for file := range l.code {
		for tail := range tails(file) {
			add(l.byTail, tail, file)
			add(l.byStemTail, strings.TrimSuffix(tail, path.Ext(tail)), file)
		}
	}
}

// tails yields a/b/c, b/c and c.
func tails(file string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for more := true; more && yield(file); {
			_, file, more = strings.Cut(file, "/")
		}
	}
}

func (l *locator) locate(from *origin) string {
	if from.fromPlugin && l.code[from.file] {
		return from.file
	}
	if from.fromPlugin {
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

// byPath takes a path from any folder, on this machine or another.
func (l *locator) byPath(name string) string {
	name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	if inRoot, found := strings.CutPrefix(name, l.Root+"/"); found && l.code[inRoot] {
		return inRoot
	}
	if inDir := path.Join(l.Dir, name); l.code[inDir] {
		return inDir
	}
	for tail := range tails(name) {
		if l.code[tail] {
			return tail
		}
	}
	return l.byTail[name].only()
}

// byClass drops inner classes from the end of a.b.C$D, or of tests.test_a.TestC, until a file fits.
func (l *locator) byClass(name string) string {
	parts := strings.FieldsFunc(name, func(c rune) bool { return c == '.' || c == '$' })
	for ; len(parts) > 0; parts = parts[:len(parts)-1] {
		if file := l.byStemTail[strings.Join(parts, "/")].only(); file != "" {
			return file
		}
	}
	return ""
}
