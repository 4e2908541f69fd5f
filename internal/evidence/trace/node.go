package trace

import (
	"encoding/binary"
	"fmt"
	"iter"
	"slices"
	"strings"
)

// ID is a node's place in [Trace.Nodes].
type ID uint32

// Node is something that was used, something that used others, or both.
type Node struct {
	Key
	Uses Set
	// Callers holds the functions from which the node was used. It may lack some, if they are called very often.
	Callers Set

	// State is what an input was like. It is empty for other nodes.
	State string

	// After holds the cases whose leftovers a case may have used.
	After Set
	// Passed means that a case was seen to pass.
	Passed bool
	// Seconds is the time of a case, of a collection, or of a session's start-up.
	Seconds float32
}

// Key identifies a node in every trace of a suite. Its path starts from the repository's root, if it is inside that.
type Key struct {
	Kind Kind   `json:"kind"`
	Path string `json:"path"`
	Name string `json:"name"`
}

// Kind says what a node is.
type Kind string

// These kinds are scopes, which use other nodes.
const (
	// Session is the runner's whole process. Every test depends on what it uses.
	Session Kind = "session"
	// Collection is the finding of the tests in the file at Path.
	Collection Kind = "collection"
	// Case is the test called Name in the file at Path. Without a name, it stands for all the tests of that file.
	Case Kind = "case"
	// Fixture is set-up that several tests share.
	Fixture Kind = "fixture"
	// Library is an installed function that may have kept an input for its later callers.
	Library Kind = "library"
	// Module is a module that was imported by a name which was worked out at run time.
	Module Kind = "module"
)

// These kinds stand for the project's code.
const (
	// Code is a definition in the file at Path. Its name is [Definition.Key].
	Code Kind = "code"
	// Load is the loading of the file at Path. Only the scope that was the first to need the file uses it.
	Load Kind = "load"
	// Instances is the class called Name in the file at Path. It is used by making an object of it or of a subclass,
	// and by calling a method of the class itself. Family uses that of a class and those of all its subclasses.
	Instances Kind = "class"
	Family    Kind = "family"
	// Watched says of such a class that no object of it can have been made unseen.
	// It uses the class and its bases, and nothing uses it.
	Watched Kind = "watched"
	// Survivor says that an object of a class has outlived the tests with a member that they filled. Its name is
	// that of the class, a dot, and the member's. Nothing uses it.
	Survivor Kind = "survivor"
	// Reused is a method, named as for [Code], when it is called for an object that an earlier scope has used.
	// Unfollowed says of a method that its objects could not be told apart. Nothing uses it.
	Reused     Kind = "reused"
	Unfollowed Kind = "unfollowed"
	// Mutated says that the variable called Name in the file at Path has changed since that was loaded.
	// Without a name, it says that the file has not stayed loaded. Nothing uses it.
	Mutated Kind = "mutated"
	// Filled says of such a variable that its objects have gained private attributes. It uses a Member for each, which
	// has only a name.
	Filled Kind = "filled"
	Member Kind = "member"
	// Name is whatever the file at Path calls Name, which may be [AnyName]. Without a path, it is that in any file.
	Name Kind = "name"
)

// These kinds are inputs, and have a state.
const (
	// Content is a file that was read.
	Content Kind = "content"
	// Existence is a path that was only looked for.
	Existence Kind = "existence"
	// Installed is a file that was read, and that is there only once packages have been installed.
	Installed Kind = "installed"
	// Package is all that the package in the folder at Path is built from: [Installation.Packages] at Name.
	Package Kind = "package"
	// Listing is the names in a folder.
	Listing Kind = "listing"
	// Lookup is a module called Name that was looked for in the folder at Path.
	Lookup Kind = "lookup"
	// Settings is the part of a file that configures the runner.
	Settings Kind = "settings"
	// Search is the names in a folder that the runner has searched for tests, as far as git does not know them.
	Search Kind = "search"
	// Variable is a variable of the environment. One called [AnyName] stands for the whole of that.
	Variable Kind = "variable"
)

// The remaining kinds.
const (
	// Outside is whatever another process, or a server, has done.
	Outside Kind = "outside"
	// Gone keeps the place of a node that has left the trace.
	Gone Kind = "gone"
)

// AnyName stands for all the names in a file.
const AnyName = "*"

// WholeEnvironment is used by code that goes through all variables, and by other processes.
var WholeEnvironment = Key{Kind: Variable, Name: AnyName}

// IsInput reports whether nodes of this kind have a state.
func (k Kind) IsInput() bool {
	return k.IsSeenByCommand() || slices.Contains([]Kind{Content, Existence, Listing, Lookup, Settings, Search}, k)
}

// IsSeenByCommand reports whether only a job that has the test command can tell the state of an input of this kind.
func (k Kind) IsSeenByCommand() bool { return k == Variable || k == Installed || k == Package }

// Covers reports whether a name in the folder of a [Listing] or a [Lookup] is a part of its state.
func (k Key) Covers(name string) bool {
	if k.Kind == Listing {
		return true
	}
	// A module's tests are often named after it, and are never found in its place.
	isOfTests := strings.Contains(name, ".test.") || strings.Contains(name, ".spec.")
	return name == k.Name || (strings.HasPrefix(name, k.Name+".") && (!isOfTests || strings.Contains(k.Name, ".")))
}

// String describes a node for people.
func (k Key) String() string {
	if k == WholeEnvironment {
		return "the environment as a whole"
	}
	switch k.Kind {
	case Session:
		return "the runner's own process"
	case Collection:
		return fmt.Sprintf("the collection of %q", k.Path)
	case Case:
		if k.Name == "" {
			return fmt.Sprintf("the tests in %q", k.Path)
		}
		return fmt.Sprintf("the test %q", k.Path+"::"+k.Name)
	case Load:
		return fmt.Sprintf("the loading of %q", k.Path)
	case Content, Installed:
		return fmt.Sprintf("the file %q", k.Path)
	case Existence:
		return fmt.Sprintf("the presence of %q", k.Path)
	case Listing, Search:
		return fmt.Sprintf("the list of files in %q", k.Path)
	case Lookup:
		return fmt.Sprintf("the presence of a module %q in %q", k.Name, k.Path)
	case Settings:
		return fmt.Sprintf("the runner's settings in %q", k.Path)
	case Package:
		return fmt.Sprintf("the list of files and modules that %s is built from", k.Name)
	case Outside:
		return "another process or a server"
	case Instances:
		return fmt.Sprintf("the class %s", k.Name)
	case Family:
		return "code that makes very many objects"
	case Name:
		return fmt.Sprintf("the name %q", k.Name)
	case Library:
		return fmt.Sprintf("the installed function %q", k.Name)
	default:
		return fmt.Sprintf("the %s %q", k.Kind, k.Name)
	}
}

// Set holds IDs in ascending order, each as a varint of its distance from the one before.
// A suite's tests use tens of millions of nodes between them, and this takes about a byte for each.
type Set []byte

// NewSet sorts the IDs in place, and drops repeats.
func NewSet(ids []ID) Set {
	slices.Sort(ids)
	set := make(Set, 0, len(ids))
	previous := ID(0)
	for _, id := range slices.Compact(ids) {
		set = binary.AppendUvarint(set, uint64(id-previous))
		previous = id
	}
	return set
}

// All yields the IDs.
func (s Set) All() iter.Seq[ID] {
	return func(yield func(ID) bool) {
		id := ID(0)
		shift := 0
		for _, part := range s {
			id += ID(part&0x7f) << shift
			if part >= 0x80 {
				shift += 7
				continue
			}
			shift = 0
			if !yield(id) {
				return
			}
		}
	}
}

func (s Set) isBelow(limit int) bool {
	for id := range s.All() {
		if int(id) >= limit {
			return false
		}
	}
	return true
}
