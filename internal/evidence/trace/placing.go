package trace

// This file finds the definitions that a recording names by their places in a file.

import "slices"

// keysOf returns what a recorded node stands for. Code that cannot be placed stands for as much as is safe.
func (b *Builder) keysOf(node RecordedNode) []Key {
	isAtLoad := func(form Form) bool { return !form.IsCalled() }
	wholeFile := Key{Kind: Content, Path: node.Path}
	switch node.Kind {
	case EnteredFunction:
		return b.firstMatch(node, wholeFile, Form.IsCalled, isAtLoad)
	case Reused, Unfollowed:
		keys := b.firstMatch(node, wholeFile, Form.IsCalled)
		for i := range keys {
			keys[i].Kind = node.Kind
		}
		return keys
	case EnteredLambda:
		return b.firstMatch(node, wholeFile, func(form Form) bool { return form == Lambda }, isAtLoad)
	case RunningStatement:
		isScript := func(form Form) bool { return form == Script }
		// A compiler makes classes inside a function, as for a switch on an enum. Only that function's users load them.
		isAround := func(form Form) bool { return b.trace.Builds && form.IsCalled() }
		return b.firstMatch(node, Key{Kind: Session}, isAtLoad, isScript, isAround)
	case EnteredPositions, UnmappedFunctions:
		if !b.trace.Sources[node.Path].IsParsed() {
			return []Key{wholeFile}
		}
		return b.byPositions(node)
	case StartedScript:
		return []Key{{Kind: Code, Path: node.Path, Name: DefinitionKey(Script, "__main__", 0)}}
	case LibraryVariable:
		if DiffersInEachRun(node.Name) {
			return nil
		}
		return []Key{{Kind: Variable, Name: node.Name}}
	default:
		return []Key{node.Key}
	}
}

// firstMatch returns the definitions on a node's line that pass the first test that any passes, or else the fallback.
func (b *Builder) firstMatch(node RecordedNode, fallback Key, tests ...func(Form) bool) []Key {
	for _, matches := range tests {
		var keys []Key
		for _, definition := range b.definitionsAt(node.Path, node.line()) {
			if matches(definition.Form) {
				keys = append(keys, Key{Kind: Code, Path: node.Path, Name: definition.Key()})
			}
		}
		if len(keys) > 0 {
			return keys
		}
	}
	return []Key{fallback}
}

// byPositions returns the functions that hold a node's positions or, for [UnmappedFunctions], those that hold none.
func (b *Builder) byPositions(node RecordedNode) []Key {
	isHeld := map[*Definition]bool{}
	for _, position := range node.Positions {
		isHeld[b.functionAt(node.Path, position)] = true
	}
	var keys []Key
	definitions := b.trace.Sources[node.Path].Definitions
	for i := range definitions {
		d := &definitions[i]
		if d.Form.IsCalled() && isHeld[d] == (node.Kind == EnteredPositions) {
			keys = append(keys, Key{Kind: Code, Path: node.Path, Name: d.Key()})
		}
	}
	return keys
}

// functionAt returns the innermost function around a position, or nil. A parser lists a function before those in it.
func (b *Builder) functionAt(path string, position Position) *Definition {
	for _, d := range slices.Backward(b.definitionsAt(path, position.Line)) {
		if d.Form.IsCalled() && d.holds(position) {
			return d
		}
	}
	return nil
}

func (b *Builder) definitionsAt(path string, line int) []*Definition {
	lines, known := b.lines[path]
	if source := b.trace.Sources[path]; !known && source != nil {
		for i := range source.Definitions {
			definition := &source.Definitions[i]
			for len(lines) <= definition.EndLine {
				lines = append(lines, nil)
			}
			for covered := max(definition.Line, 1); covered <= definition.EndLine; covered++ {
				lines[covered] = append(lines[covered], definition)
			}
		}
		b.lines[path] = lines
	}
	if line < 0 || line >= len(lines) {
		return nil
	}
	return lines[line]
}
