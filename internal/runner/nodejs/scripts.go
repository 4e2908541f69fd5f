package nodejs

// This file turns the functions that V8 has reported into a recording's nodes.

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/evidence/trace"
)

// script is what V8 has reported of one of the project's files.
type script struct {
	Path string
	// Code names the file in the session's folder that holds the compiled code. It is empty if that is not known.
	Code string
	// Functions holds the start and the end of each, and 1 if it was entered. One comes before those inside it.
	Functions [][3]int
}

// wasLoaded reports whether the script's own statements have run.
func (s script) wasLoaded() bool {
	return len(s.Functions) == 0 || (s.Functions[0][0] == 0 && s.Functions[0][2] != 0)
}

// scriptReader adds the nodes for scripts to a recording.
type scriptReader struct {
	recorder     *trace.Recorder
	root, folder string
	// mappings is by a script's path and code. loaded holds the paths.
	mappings map[[2]string][]mapping
	loaded   map[string]bool
}

func newScriptReader(recorder *trace.Recorder, root, folder string) scriptReader {
	return scriptReader{
		recorder: recorder, root: root, folder: folder, mappings: map[[2]string][]mapping{}, loaded: map[string]bool{},
	}
}

// keysOf returns the nodes that a test uses through a script.
func (r scriptReader) keysOf(s script, isSource bool) []trace.Key {
	load := trace.Key{Kind: trace.Load, Path: s.Path}
	wholeFile := trace.Key{Kind: trace.Content, Path: s.Path}
	if !r.loaded[s.Path] && isSource {
		r.recorder.Use(load, rivalsOf(s.Path)...)
	}
	r.loaded[s.Path] = true
	if !isSource {
		return []trace.Key{wholeFile}
	}
	mappings := r.mappingsOf(s)
	if mappings == nil {
		return []trace.Key{load, wholeFile}
	}

	keys := []trace.Key{load, {Kind: trace.UnmappedFunctions, Path: s.Path, Name: s.Code}}
	for i, function := range s.Functions {
		if function[2] == 0 {
			continue
		}
		name := fmt.Sprint(s.Code, function)
		key := trace.Key{Kind: trace.EnteredPositions, Path: s.Path, Name: name}
		if node := r.recorder.Node(key); node.Positions == nil {
			node.Positions = ownPositions(mappings, s.Functions[i:])
		}
		keys = append(keys, key)
	}
	return keys
}

// rivalsOf returns the places in which a new file could be found instead of a module, such as a.js beside a/index.ts.
func rivalsOf(file string) []trace.Key {
	dir, name := path.Dir(file), strings.TrimSuffix(path.Base(file), path.Ext(file))
	rivals := []trace.Key{{Kind: trace.Lookup, Path: dir, Name: name}}
	if name == "index" && dir != "." {
		rivals = append(rivals, trace.Key{Kind: trace.Lookup, Path: path.Dir(dir), Name: path.Base(dir)})
	}
	return rivals
}

func (r scriptReader) mappingsOf(s script) []mapping {
	version := [2]string{s.Path, s.Code}
	if mappings, known := r.mappings[version]; known || s.Code == "" {
		return mappings
	}
	code, codeErr := os.ReadFile(filepath.Join(r.folder, s.Code))
	content, contentErr := os.ReadFile(filepath.Join(r.root, s.Path))
	var mappings []mapping
	if codeErr == nil && contentErr == nil {
		mappings = mappingsOf(string(code), string(content))
	}
	r.mappings[version] = mappings

	// A function that only unsure mappings lead to is unmapped, and so counts as entered with its file.
	all := r.recorder.Node(trace.Key{Kind: trace.UnmappedFunctions, Path: s.Path, Name: s.Code})
	all.Positions = appendOrigins(nil, mappings)
	return mappings
}

// ownPositions returns where the code of the first function came from, without that of the functions inside it.
func ownPositions(mappings []mapping, functions [][3]int) []trace.Position {
	start, end := functions[0][0], functions[0][1]
	positions := []trace.Position{}
	addBetween := func(from, to int) {
		byOffset := func(m mapping, offset int) int { return cmp.Compare(m.offset, offset) }
		first, _ := slices.BinarySearchFunc(mappings, from, byOffset)
		last, _ := slices.BinarySearchFunc(mappings, max(from, to), byOffset)
		positions = appendOrigins(positions, mappings[first:last])
	}
	next := start
	for _, inner := range functions[1:] {
		if inner[0] >= end {
			break
		}
		isInside := inner[0] >= next && inner[1] <= end && (inner[0] > start || inner[1] < end)
		if isInside {
			addBetween(next, inner[0])
			next = inner[1]
		}
	}
	addBetween(next, end)
	return positions
}

func appendOrigins(positions []trace.Position, mappings []mapping) []trace.Position {
	for _, m := range mappings {
		if !m.isUnsure {
			positions = append(positions, m.origin)
		}
	}
	return positions
}
