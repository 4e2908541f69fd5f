package evidence

// This file says what an input is like, in a form that can be compared with what it was like in a trace.

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/evidence/trace"
)

// These states are not digests.
const (
	absent = "absent"
	folder = "folder"
	// output is that of a file which the run itself has written, and which git does not know.
	output = "output"
)

// TreeDigest returns what [Checkout.Tree] holds for one of git's entries.
func TreeDigest(entry datasets.Entry) string { return fmt.Sprintf("%o %.16s", entry.Mode, entry.Blob) }

// isRegularInTree reports whether git's digest stands for what a program reads. For a link it does not.
func (c *Checkout) isRegularInTree(file string) bool { return strings.HasPrefix(c.Tree[file], "100") }

func (c *Checkout) isLink(file string) bool { return strings.HasPrefix(c.Tree[file], "120") }

func digest(content []byte) string { return fmt.Sprintf("%.8x", sha256.Sum256(content)) }

// stateOf returns the state of an input.
func (c *Checkout) stateOf(input trace.Key) string {
	switch input.Kind {
	case trace.Content, trace.Installed:
		return c.contentState(input.Path)
	case trace.Existence:
		return c.existenceState(input.Path)
	case trace.Listing:
		return c.listingState(input.Path, "", input.Covers)
	case trace.Lookup:
		return c.listingState(input.Path, input.Name, input.Covers)
	case trace.Package:
		return c.Installation.Packages[input.Name]
	case trace.Search:
		mayHideTests := func(name string) bool { return c.mayHideTests(path.Join(input.Path, name)) }
		return c.listingState(input.Path, "", mayHideTests)
	case trace.Settings:
		content, err := readRegularFile(c.onDisk(input.Path))
		if err != nil {
			return digest(nil)
		}
		return digest(c.Tracer.Settings(input.Path, content))
	default:
		return c.variableState(input.Name)
	}
}

func (c *Checkout) contentState(file string) string {
	if c.isRegularInTree(file) {
		return c.Tree[file]
	}
	content, err := readRegularFile(c.onDisk(file))
	if err != nil {
		return c.existenceState(file)
	}
	return digest(content)
}

// readRegularFile refuses a pipe or a device, which might never end.
func readRegularFile(file string) ([]byte, error) {
	info, err := os.Stat(file)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("not a regular file")
	}
	return os.ReadFile(file)
}

func (c *Checkout) existenceState(file string) string {
	if c.isRegularInTree(file) {
		mode, _, _ := strings.Cut(c.Tree[file], " ")
		return mode
	}
	info, err := os.Stat(c.onDisk(file))
	switch {
	case err != nil:
		return absent
	case info.IsDir():
		return folder
	default:
		return "file"
	}
}

// listingState covers the names in a folder that have a prefix, and match. It leaves out the hidden files and the
// caches that git ignores, since those depend on which tools have run in the checkout.
func (c *Checkout) listingState(dir, prefix string, matches func(name string) bool) string {
	// Each module in a folder is looked up there, so going through the whole folder would take quadratic time.
	entries := c.entriesOf(dir)
	first, _ := slices.BinarySearchFunc(entries, prefix, func(entry fs.DirEntry, name string) int {
		return strings.Compare(entry.Name(), name)
	})
	var names []string
	for _, entry := range entries[first:] {
		name := entry.Name()
		if !strings.HasPrefix(name, prefix) {
			break
		}
		file := path.Join(dir, name)
		isLitter := strings.HasPrefix(name, ".") || name == "__pycache__"
		if matches(name) && !c.Ignores(file) && (!isLitter || c.isKnownToGit(file)) {
			names = append(names, fmt.Sprint(name, entry.IsDir()))
		}
	}
	return digest([]byte(strings.Join(names, "\x00")))
}

// mayHideTests reports whether git ignores a file or a folder in which the runner may find tests.
func (c *Checkout) mayHideTests(file string) bool {
	return !c.isKnownToGit(file) && (c.Tracer.MayHoldTests(file) || c.existenceState(file) == folder)
}

// entriesOf returns a folder's entries, sorted by name.
func (c *Checkout) entriesOf(dir string) []fs.DirEntry {
	entries, known := c.folders[dir]
	if !known {
		entries, _ = os.ReadDir(c.onDisk(dir)) // A folder that is absent has no names.
		if c.folders == nil {
			c.folders = map[string][]fs.DirEntry{}
		}
		c.folders[dir] = entries
	}
	return entries
}

func (c *Checkout) isKnownToGit(file string) bool {
	_, isFolder := slices.BinarySearch(c.treeFolders(), file)
	return c.Tree[file] != "" || isFolder
}

// treeFolders returns, sorted, the folders that hold files of the tree.
func (c *Checkout) treeFolders() []string {
	if c.knownFolders != nil {
		return c.knownFolders
	}
	seen := map[string]bool{}
	for file := range c.Tree {
		for dir := path.Dir(file); !seen[dir]; dir = path.Dir(dir) {
			seen[dir] = true
			c.knownFolders = append(c.knownFolders, dir)
		}
	}
	slices.Sort(c.knownFolders)
	return c.knownFolders
}

// variableState is only 12 bits of a digest. That notices nearly every change, and a password cannot be found from it.
func (c *Checkout) variableState(name string) string {
	value, isSet := c.LookupEnv(name)
	if name == trace.AnyName {
		value = strings.Join(c.lastingVariables(), "\x00")
	} else if !isSet {
		return absent
	}
	portable := strings.ReplaceAll(value, c.Root, "")
	return digest([]byte(name + "=" + portable))[:3]
}

// lastingVariables returns, sorted, the variables that do not describe one run or one machine.
func (c *Checkout) lastingVariables() []string {
	return slices.DeleteFunc(slices.Sorted(slices.Values(c.Variables)), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return trace.DiffersInEachRun(name)
	})
}
