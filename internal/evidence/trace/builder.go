package trace

import (
	"maps"
	"slices"
)

// Builder adds recordings, and other traces, to a trace. A node that two of them have uses all that it does in either.
type Builder struct {
	trace *Trace
	ids   map[Key]ID
	// lines holds the definitions on each line of a file. It is filled as files are asked for.
	lines map[string][][]*Definition
}

// NewBuilder returns a builder that changes the trace in place.
func NewBuilder(t *Trace) *Builder {
	b := &Builder{trace: t, ids: make(map[Key]ID, len(t.Nodes)), lines: map[string][][]*Definition{}}
	for id := range t.Nodes {
		b.ids[t.Nodes[id].Key] = ID(id)
	}
	return b
}

// ID returns the node that has a key, which it adds if there is none.
func (b *Builder) ID(key Key) ID {
	id, known := b.ids[key]
	if !known {
		id = ID(len(b.trace.Nodes))
		b.ids[key] = id
		b.trace.Nodes = append(b.trace.Nodes, Node{Key: key})
	}
	return id
}

// Has reports whether the trace has a node with a key.
func (b *Builder) Has(key Key) bool {
	_, known := b.ids[key]
	return known
}

// Use makes one node use others.
func (b *Builder) Use(user Key, used ...Key) {
	ids := make([]ID, len(used))
	for i, key := range used {
		ids[i] = b.ID(key)
	}
	b.merge(b.ID(user), links{uses: ids})
}

// Remove takes nodes out of the trace. A recording may add them again.
func (b *Builder) Remove(matches func(Key) bool) {
	for id := range b.trace.Nodes {
		if node := &b.trace.Nodes[id]; matches(node.Key) {
			*node = Node{Key: Key{Kind: Gone}}
		}
	}
}

// links are what a node gains from another trace or recording.
type links struct {
	uses, callers, after []ID
	passed               bool
	seconds              float32
}

func (b *Builder) merge(id ID, more links) {
	node := &b.trace.Nodes[id]
	node.Uses = union(node.Uses, more.uses)
	node.Callers = union(node.Callers, more.callers)
	node.After = union(node.After, more.after)
	node.Passed = node.Passed || more.passed
	node.Seconds = max(node.Seconds, more.seconds)
}

func union(set Set, more []ID) Set {
	if len(more) == 0 {
		return set
	}
	return NewSet(slices.AppendSeq(slices.Clip(more), set.All()))
}

// translate returns the nodes here for some places in another graph, of which each may stand for several or none.
func translate(places []ID, nodesByPlace [][]ID) []ID {
	ids := make([]ID, 0, len(places))
	for _, place := range places {
		if int(place) < len(nodesByPlace) {
			ids = append(ids, nodesByPlace[place]...)
		}
	}
	return ids
}

// AddShard adds the trace of another shard of the same run.
func (b *Builder) AddShard(other *Trace) {
	t := b.trace
	t.Problem = max(t.Problem, other.Problem)
	if other.Runner != t.Runner || !maps.Equal(other.Versions, t.Versions) {
		t.Problem = "its shards had different runners or packages"
	}
	t.Sources = merged(t.Sources, other.Sources)
	t.Watch = t.Watch.With(other.Watch)
	t.Traits = t.with(other.Traits)

	nodesByPlace := make([][]ID, len(other.Nodes))
	for place := range other.Nodes {
		nodesByPlace[place] = []ID{b.ID(other.Nodes[place].Key)}
	}
	ids := func(set Set) []ID { return translate(slices.Collect(set.All()), nodesByPlace) }
	for place, node := range other.Nodes {
		id := nodesByPlace[place][0]
		b.merge(id, links{ids(node.Uses), ids(node.Callers), ids(node.After), node.Passed, node.Seconds})
		// An input that differed between the shards matches neither state from now on.
		if state := &t.Nodes[id].State; *state != node.State {
			*state += node.State
		}
	}
}

// With returns all that either watch has seen.
func (w Watch) With(other Watch) Watch {
	return Watch{
		Problem: max(w.Problem, other.Problem),
		Opened:  merged(w.Opened, other.Opened),
		Listed:  merged(w.Listed, other.Listed),
		ReadGit: w.ReadGit || other.ReadGit,
	}
}

func (t Traits) with(other Traits) Traits {
	return Traits{
		Searched:         slices.Compact(slices.Sorted(slices.Values(slices.Concat(t.Searched, other.Searched)))),
		SearchesAnywhere: t.SearchesAnywhere || other.SearchesAnywhere,
		CollectsAnyFile:  t.CollectsAnyFile || other.CollectsAnyFile,
		MaySplit:         t.MaySplit || other.MaySplit,
		NativeClient:     max(t.NativeClient, other.NativeClient),
		Isolates:         t.Isolates || other.Isolates,
		LacksCallers:     t.LacksCallers || other.LacksCallers,
		IsStatic:         t.IsStatic || other.IsStatic,
		ChecksCode:       t.ChecksCode || other.ChecksCode,
		Builds:           t.Builds || other.Builds,
	}
}

func merged[V any](first, second map[string]V) map[string]V {
	both := make(map[string]V, len(first))
	maps.Copy(both, second)
	maps.Copy(both, first)
	return both
}

// AddRecording adds what one process has seen. The trace must have the sources that the process has loaded.
func (b *Builder) AddRecording(recording Recording) {
	b.trace.Traits = b.trace.with(recording.Traits)

	nodesByPlace := make([][]ID, len(recording.Nodes))
	for place, node := range recording.Nodes {
		for _, key := range b.keysOf(node) {
			nodesByPlace[place] = append(nodesByPlace[place], b.ID(key))
		}
	}
	for place, node := range recording.Nodes {
		for _, id := range nodesByPlace[place] {
			b.revive(id, node.Key)
			b.merge(id, links{
				uses:    translate(node.uses(), nodesByPlace),
				callers: translate(node.Callers, nodesByPlace),
				after:   translate(node.After, nodesByPlace),
				passed:  node.Passed,
				seconds: node.Seconds,
			})
		}
	}
}

// revive puts a removed node back in its place, where others may still refer to it.
func (b *Builder) revive(id ID, key Key) {
	if b.trace.Nodes[id].Kind == Gone {
		b.trace.Nodes[id].Key = key
	}
}
