package reach

import (
	"maps"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/evidence/trace"
)

// code indexes the definitions of a trace.
type code struct {
	files map[string]*file
	// ordered holds the files by path, so that a search always finds the same chains.
	ordered  []*file
	byModule map[trace.Symbol][]*file
	// mentions holds the definitions that mention each name, and importers those that load each module.
	mentions  map[trace.Symbol][]mention
	importers map[trace.Symbol][]*definition
	// callables holds the functions and classes of each name.
	callables map[trace.Symbol][]*definition
	byNode    map[trace.ID]*definition
}

// file is one version of a file of code.
type file struct {
	*trace.Source
	path        string
	definitions []*definition
	byKey       map[string]*definition
	// topLevel holds the names that the file binds outside its classes.
	topLevel map[trace.Symbol]bool
	// members holds the definitions in each class, and classes those that make each class.
	members, classes map[string][]*definition
	// callables and importers are as in [code].
	callables, importers map[trace.Symbol][]*definition
	// hasTests means that the runner has collected the file.
	hasTests bool
}

// definition is a [trace.Definition] in its file.
type definition struct {
	*trace.Definition
	file *file
	// node is valid if isInTrace is set. A function is in the trace only if it was entered.
	node      trace.ID
	isInTrace bool
}

// mention is a use of a name.
type mention struct {
	trace.Mention
	by *definition
}

func newCode(t *trace.Trace, ids map[trace.Key]trace.ID) *code {
	c := &code{
		files:     map[string]*file{},
		byModule:  map[trace.Symbol][]*file{},
		mentions:  map[trace.Symbol][]mention{},
		importers: map[trace.Symbol][]*definition{},
		callables: map[trace.Symbol][]*definition{},
		byNode:    map[trace.ID]*definition{},
	}
	for _, path := range slices.Sorted(maps.Keys(t.Sources)) {
		f := newFile(path, t.Sources[path], ids)
		c.files[path] = f
		c.ordered = append(c.ordered, f)
		c.byModule[f.Module] = append(c.byModule[f.Module], f)
		for _, d := range f.definitions {
			c.add(d)
		}
		for module, importers := range f.importers {
			c.importers[module] = append(c.importers[module], importers...)
		}
		for name, callables := range f.callables {
			c.callables[name] = append(c.callables[name], callables...)
		}
	}
	return c
}

func (c *code) add(d *definition) {
	if d.isInTrace {
		c.byNode[d.node] = d
	}
	for _, name := range d.Mentions {
		c.mentions[name.Name] = append(c.mentions[name.Name], mention{name, d})
	}
}

// newFile gives each definition the node that has its key, even if the trace is of another version of the file.
func newFile(path string, source *trace.Source, ids map[trace.Key]trace.ID) *file {
	if source == nil {
		source = &trace.Source{}
	}
	f := &file{
		Source:   source,
		path:     path,
		byKey:    make(map[string]*definition, len(source.Definitions)),
		topLevel: map[trace.Symbol]bool{},
		members:  map[string][]*definition{},
		classes:  map[string][]*definition{},

		callables: map[trace.Symbol][]*definition{},
		importers: map[trace.Symbol][]*definition{},
	}
	_, f.hasTests = ids[trace.Key{Kind: trace.Collection, Path: path}]
	for i := range source.Definitions {
		d := &definition{Definition: &source.Definitions[i], file: f}
		key := d.Key()
		d.node, d.isInTrace = ids[trace.Key{Kind: trace.Code, Path: path, Name: key}]
		f.definitions = append(f.definitions, d)
		f.byKey[key] = d
		f.add(d)
	}
	return f
}

func (f *file) add(d *definition) {
	for _, module := range d.Loads {
		f.importers[module] = append(f.importers[module], d)
	}
	if d.Form == trace.Function || d.Form == trace.Class {
		f.callables[d.symbol()] = append(f.callables[d.symbol()], d)
	}
	if d.Form == trace.Class {
		f.classes[d.shortName()] = append(f.classes[d.shortName()], d)
	}
	if d.Class != "" {
		f.members[d.Class] = append(f.members[d.Class], d)
		return
	}
	for _, name := range d.Binds {
		f.topLevel[trace.SymbolOf(name)] = true
	}
}

// shortName leaves out the classes around the definition.
func (d *definition) shortName() string {
	return d.Name[strings.LastIndex(d.Name, ".")+1:]
}

// body returns the function that a declaration makes, or nil.
func (d *definition) body() *definition {
	if d.Form != trace.Declaration && d.Form != trace.TestDeclaration {
		return nil
	}
	return d.file.byKey[trace.DefinitionKey(trace.Function, d.Name, d.Repeat)]
}

func (d *definition) symbol() trace.Symbol { return trace.SymbolOf(d.shortName()) }

// refersTo reports whether a mention may be of a name that a file binds outside its classes.
func (c *code) refersTo(m mention, f *file) bool {
	switch {
	case m.IsMember:
		return !m.IsOwn || m.IsText
	case m.IsLocal():
		return m.by.file.path == f.path
	default:
		return m.Module == f.Module || c.passesOn(m.Module, m.Name)
	}
}

// passesOn reports whether a module of the project lacks a name that is asked of it, and so has it from another one.
// It may have a star import, or load others lazily.
func (c *code) passesOn(module, name trace.Symbol) bool {
	return slices.ContainsFunc(c.byModule[module], func(f *file) bool { return !f.topLevel[name] })
}
