package trace

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"strings"
)

// Source is a file of code, as its language's parser has found it.
type Source struct {
	// State is that of the file's content.
	State string `json:"-"`
	// Module is the last part of the name by which other files refer to this one, or zero if it was not parsed.
	Module Symbol `json:"module"`
	// Package is the part before that, as far as the file's folder shows it.
	Package Symbol `json:"package"`
	// IsOpen means that the file may have names that none of its definitions binds.
	IsOpen bool `json:"is_open"`
	// IsPackage means that the file is loaded with any file in or below its folder.
	IsPackage bool `json:"is_package"`
	// IsGlobal means that any other file may use its names, without importing it.
	IsGlobal bool `json:"is_global"`
	// Searches means that the file may load one that does not exist yet, by a pattern or by a name that it tries.
	Searches bool `json:"searches"`
	// Exports, unless empty, holds the only names that are meant for other files.
	Exports     []Symbol     `json:"exports"`
	Definitions []Definition `json:"definitions"`
}

// IsParsed reports whether the definitions are known. If they are not, any change is one to the whole file.
func (s *Source) IsParsed() bool { return s != nil && s.Module != 0 }

// Definition is a function's body, or a statement that runs when its file is loaded.
type Definition struct {
	// Name is for people, such as "Box.size". Repeat counts the earlier definitions of that name and form.
	Name   string `json:"name"`
	Form   Form   `json:"kind"`
	Repeat int    `json:"repeat"`
	// Class is the name of the innermost class around it, or empty.
	Class   string `json:"class"`
	Line    int    `json:"line"`
	EndLine int    `json:"end_line"`
	// Column and EndColumn count from zero. They are set only for a function whose entries are recorded by position.
	Column    int `json:"column"`
	EndColumn int `json:"end_column"`

	// Digest covers all that the definition does. Two more cover parts of a declaration that matter less:
	// Signature covers how a function may be called, and Description covers what only reflection can see.
	Digest      string `json:"digest"`
	Signature   string `json:"signature"`
	Description string `json:"description"`

	// Binds holds the names that it gives a value, in its class or else in its file.
	Binds    []string  `json:"binds"`
	Mentions []Mention `json:"mentions"`
	// Loads holds the modules that it imports.
	Loads []Symbol `json:"loads"`
	// Writes holds the names through which others can see what it has changed, other than those that it binds.
	Writes []Mention `json:"writes"`
	// Sets holds the imported names whose state it clearly sets. Those that are a library's matter to all code.
	Sets []Mention `json:"sets"`
	// Fills is like Writes, for what may be a registry if the function is called while a file loads.
	Fills []Mention `json:"fills"`
	// Touches holds the variables that a function hands on or calls a method of, and so may change unseen.
	// Returns holds those that it hands to its caller.
	Touches []Mention `json:"touches"`
	Returns []Mention `json:"returns"`
	// StoresIn holds the names of the calls whose result a function may use as a cache, or that are given a callback.
	StoresIn []Symbol `json:"stores_in"`

	Keeps  Keeping `json:"state"`
	Effect Effect  `json:"effect"`
	// IsProperty means that a declaration's name gives what the function returns, and not the function.
	IsProperty bool `json:"is_property"`
	// IsAlias means that an assignment only gives something another name.
	IsAlias bool `json:"is_alias"`
	// IsEmpty means that an assignment makes an empty container, which is there to be filled.
	IsEmpty bool `json:"is_empty"`
	// IsConstructor means that the function runs when its class, a subclass or an object is made.
	IsConstructor bool `json:"is_constructor"`
	// MakesClasses means that such a function runs for a new class, and not for a new object.
	MakesClasses bool `json:"makes_classes"`
}

// Key identifies the definition in every version of its file.
func (d *Definition) Key() string { return DefinitionKey(d.Form, d.Name, d.Repeat) }

// holds reports whether a position is inside the definition.
func (d *Definition) holds(p Position) bool {
	isAfterStart := p.Line > d.Line || (p.Line == d.Line && p.Column >= d.Column)
	isBeforeEnd := p.Line < d.EndLine || (p.Line == d.EndLine && p.Column < d.EndColumn)
	return isAfterStart && isBeforeEnd
}

// DefinitionKey returns the key of a definition that has these fields.
func DefinitionKey(form Form, name string, repeat int) string {
	if repeat == 0 {
		return string(form) + " " + name
	}
	return fmt.Sprintf("%s %s %d", form, name, repeat)
}

// Form says what kind of code a definition is.
type Form string

// These forms run when they are called.
const (
	Function Form = "function"
	Lambda   Form = "lambda"
	// Script runs only if the file is started as a program.
	Script Form = "script"
)

// These forms run when the file is loaded.
const (
	// Declaration makes the function of the same name, with its decorators.
	Declaration Form = "declaration"
	// TestDeclaration is that of a test, which nothing but the runner calls.
	TestDeclaration Form = "test"
	// Class makes a class. Its members are definitions of their own.
	Class Form = "class"
	// Dependency has another module loaded before this file, and binds no name.
	Dependency Form = "dependency"
	// Import passes on a name from another file.
	Import     Form = "import"
	Assignment Form = "variable"
	Statement  Form = "statement"
	// Note is no code. It stands for a part of the whole file that reflection can see, such as the line numbers.
	Note Form = "note"
)

// IsCalled reports whether code of this form runs when it is called, and not when its file is loaded.
func (f Form) IsCalled() bool { return f == Function || f == Lambda || f == Script }

// Keeping says where a definition keeps results for later calls.
type Keeping string

// The places. The last two last for more than one test only if the object or the closure does.
const (
	KeepsNothing   Keeping = ""
	KeepsGlobally  Keeping = "global"
	KeepsInObject  Keeping = "object"
	KeepsInClosure Keeping = "closure"
)

// Effect says who can notice a statement without naming anything that it binds or writes.
type Effect string

// The effects.
const (
	NoEffect Effect = ""
	// OnLoaders reaches all who load the file.
	OnLoaders Effect = "loaders"
	// OnProcess changes a library's state, and so reaches all that runs later.
	OnProcess Effect = "process"
)

// Symbol is the checksum of a name. A mention may come from a text in the source, which a trace must not hold.
// If two names have one symbol, more tests run.
type Symbol uint32

// SymbolOf never returns zero.
func SymbolOf(name string) Symbol { return max(Symbol(crc32.ChecksumIEEE([]byte(name))), 1) }

// UnmarshalJSON reads a name.
func (s *Symbol) UnmarshalJSON(encoded []byte) error {
	var name string
	err := json.Unmarshal(encoded, &name)
	*s = SymbolOf(name)
	return err
}

// Mention is a name that a definition uses.
type Mention struct {
	Name Symbol
	// Module, unless zero, is the module that has the name, and Package, unless zero, the one around that.
	Module, Package Symbol
	// IsMember means that the name is that of a part of some object, which may be any class or module.
	IsMember bool
	// Owner, unless zero, is the name of the class of which it is a member.
	Owner Symbol
	// IsHolder means that the definition only takes a member from it.
	IsHolder bool
	// IsCall means that the definition only calls it, and so does not see its description.
	IsCall bool
	// IsText means that it stands in a text, which may or may not be used as a name.
	IsText bool
	// IsAnnotation means that it stands in a type annotation, which only reflection reads.
	IsAnnotation bool
	// IsOwn means that it is a member of the object or the class for which a method is called.
	IsOwn bool
}

// IsLocal reports whether the name is one in the mention's own file.
func (m Mention) IsLocal() bool { return m.Module == 0 && !m.IsMember }

// ParseMention reads a mention as parsers write it:
//
//	x      a name in the same file      x()  a call
//	m.x    a name in the module m       x'   a text
//	p/m.x  the same, in the package p   x:   an annotation
//	.x     a member of any object       x&   a holder
//	C>.x   a member of the class C      ^.x  a method's own member
func ParseMention(text string) Mention {
	var m Mention
	text, m.IsCall = strings.CutSuffix(text, "()")
	text, m.IsText = strings.CutSuffix(text, "'")
	text, m.IsAnnotation = strings.CutSuffix(text, ":")
	text, m.IsHolder = strings.CutSuffix(text, "&")
	text, m.IsOwn = strings.CutPrefix(text, "^")
	if owner, member, hasOwner := strings.Cut(text, ">."); hasOwner {
		m.Owner = SymbolOf(owner)
		text = "." + member
	}

	module, name, isQualified := strings.Cut(text, ".")
	if !isQualified {
		m.Name = SymbolOf(text)
		return m
	}
	m.Name = SymbolOf(name)
	m.IsMember = module == ""
	if parent, inner, hasParent := strings.Cut(module, "/"); hasParent {
		module = inner
		if parent != "" {
			m.Package = SymbolOf(parent)
		}
	}
	if !m.IsMember {
		m.Module = SymbolOf(module)
	}
	return m
}

// UnmarshalJSON reads a text for [ParseMention].
func (m *Mention) UnmarshalJSON(encoded []byte) error {
	var text string
	err := json.Unmarshal(encoded, &text)
	*m = ParseMention(text)
	return err
}

// A parser for a static trace has a definition mention these names to say what it may do.
const (
	// Sharing is the use of state that all tests in a process have in common, other than the project's variables.
	Sharing = "<sharing>"
	// Reading is a call that may look at a file or a folder.
	Reading = "<reading>"
)
