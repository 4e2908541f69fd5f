package trace

import "encoding/binary"

// Recorder puts together a [Recording], for a runner whose plug-in writes what it sees in a form of its own.
// The zero value is empty.
type Recorder struct {
	Recording
	ids map[Key]ID
}

// Node returns the node that has a key, which it adds if there is none. The pointer is valid until the next call.
func (r *Recorder) Node(key Key) *RecordedNode {
	id := r.ID(key)
	return &r.Nodes[id]
}

// ID is like [Recorder.Node], and returns the node's place.
func (r *Recorder) ID(key Key) ID {
	id, known := r.ids[key]
	if !known {
		if r.ids == nil {
			r.ids = map[Key]ID{}
		}
		id = ID(len(r.Nodes))
		r.ids[key] = id
		r.Nodes = append(r.Nodes, RecordedNode{Key: key})
	}
	return id
}

// Use makes one node use others.
func (r *Recorder) Use(user Key, used ...Key) {
	userID := r.ID(user)
	for _, key := range used {
		id := r.ID(key)
		r.Nodes[userID].Uses = binary.NativeEndian.AppendUint32(r.Nodes[userID].Uses, uint32(id))
	}
}

// AddTestFile adds a file whose tests run or are left out together, and returns the key of their one case.
// Any edit to the file reaches them. A test in it that has skipped itself does so again, unless what it used changes.
func (r *Recorder) AddTestFile(path string, passed bool, seconds float64) Key {
	tests := Key{Kind: Case, Path: path}
	r.Use(tests, Key{Kind: Collection, Path: path}, Key{Kind: Content, Path: path})
	node := r.Node(tests)
	node.Passed = passed
	node.Seconds = float32(seconds)
	return tests
}
