package reach

import (
	"maps"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/parallel"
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
	// accessors holds the functions of each name that return a variable, and assignments the variables of each name.
	accessors, assignments map[trace.Symbol][]*definition
	// byNode is nil for a node that is no definition.
	byNode []*definition
}

// file is one version of a file of code.
type file struct {
	*trace.Source
	path        string
	definitions []*definition
	byKey       map[string]*definition
	// topLevel holds the definitions that bind each name outside the file's classes.
	topLevel map[trace.Symbol][]*definition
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
		files:       map[string]*file{},
		byModule:    map[trace.Symbol][]*file{},
		mentions:    map[trace.Symbol][]mention{},
		importers:   map[trace.Symbol][]*definition{},
		callables:   map[trace.Symbol][]*definition{},
		accessors:   map[trace.Symbol][]*definition{},
		assignments: map[trace.Symbol][]*definition{},
		byNode:      make([]*definition, len(t.Nodes)),
	}
	paths := slices.Sorted(maps.Keys(t.Sources))
	c.ordered = make([]*file, len(paths))
	parallel.Each(len(paths), func(i int) { c.ordered[i] = newFile(paths[i], t.Sources[paths[i]], ids) })
	for _, f := range c.ordered {
		c.files[f.path] = f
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
	if len(d.Returns) > 0 {
		c.accessors[d.symbol()] = append(c.accessors[d.symbol()], d)
	}
	for _, name := range d.Binds {
		if d.Form == trace.Assignment && d.Class == "" {
			symbol := trace.SymbolOf(name)
			c.assignments[symbol] = append(c.assignments[symbol], d)
		}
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
		topLevel: map[trace.Symbol][]*definition{},
		members:  map[string][]*definition{},
		classes:  map[string][]*definition{},

		callables: map[trace.Symbol][]*definition{},
		importers: map[trace.Symbol][]*definition{},
	}
	_, f.hasTests = ids[trace.Key{Kind: trace.Collection, Path: path}]
	definitions := make([]definition, len(source.Definitions))
	for i := range definitions {
		d := &definitions[i]
		*d = definition{Definition: &source.Definitions[i], file: f}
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
		symbol := trace.SymbolOf(name)
		f.topLevel[symbol] = append(f.topLevel[symbol], d)
	}
}

// bindings returns the definitions of a form that bind a name outside the file's classes.
func (f *file) bindings(name trace.Symbol, form trace.Form) []*definition {
	var found []*definition
	for _, d := range f.topLevel[name] {
		if d.Form == form {
			found = append(found, d)
		}
	}
	return found
}

// shortName leaves out the classes around the definition.
func (d *definition) shortName() string {
	return d.Name[strings.LastIndex(d.Name, ".")+1:]
}

// keyAs returns the key of a node that says more of the definition.
func (d *definition) keyAs(kind trace.Kind) trace.Key {
	return trace.Key{Kind: kind, Path: d.file.path, Name: d.Key()}
}

// className returns the name of a member's class, with the classes around that.
func (d *definition) className() string {
	if classes := d.file.classes[d.Class]; len(classes) == 1 {
		return classes[0].Name
	}
	return strings.TrimSuffix(d.Name, "."+d.shortName())
}

// body returns the function that a declaration makes, or nil.
func (d *definition) body() *definition {
	if d.Form != trace.Declaration && d.Form != trace.TestDeclaration {
		return nil
	}
	return d.file.byKey[trace.DefinitionKey(trace.Function, d.Name, d.Repeat)]
}

// isTest reports whether a function is the body of a test.
func (d *definition) isTest() bool {
	return d.file.hasTests && d.file.byKey[trace.DefinitionKey(trace.TestDeclaration, d.Name, d.Repeat)] != nil
}

func (d *definition) writes(name trace.Symbol) bool {
	return slices.ContainsFunc(d.Writes, func(written trace.Mention) bool { return written.Name == name })
}

func (d *definition) symbol() trace.Symbol { return trace.SymbolOf(d.shortName()) }

// refersTo reports whether a mention may be of a name that a file binds outside its classes.
func (c *code) refersTo(m mention, f *file) bool {
	switch {
	case m.IsLocal():
		return m.by.file.path == f.path
	case !m.IsMember:
		return f.isNamedBy(m.Mention) || c.passesOn(m.Mention)
	case m.IsText:
		return true
	case f.hasTests && !f.IsGlobal:
		// Nothing but the runner gets hold of a test file without importing it.
		return !m.IsOwn && m.by.file.importers[f.Module] != nil
	default:
		return !m.IsOwn
	}
}

// isNamedBy reports whether a mention's module may be this file.
func (f *file) isNamedBy(m trace.Mention) bool {
	isAtTop := f.Package == trace.SymbolOf("")
	return m.Module == f.Module && (m.Package == 0 || m.Package == f.Package || isAtTop)
}

// passesOn reports whether a module of the project lacks a name that is asked of it, and may have it from another one.
func (c *code) passesOn(m trace.Mention) bool {
	return slices.ContainsFunc(c.byModule[m.Module], func(f *file) bool {
		return f.IsOpen && f.isNamedBy(m) && f.topLevel[m.Name] == nil
	})
}
