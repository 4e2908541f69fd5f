package features

import (
	"bytes"
	"encoding/gob"
)

// snapshot is the whole state of a [History]. Every field below it is exported, and parts refer to each other by number
// and not by pointer, so that encoding/gob keeps all of it.
type snapshot struct {
	// Lines is by branch or pull request.
	Lines    largeMap[string, line]
	Subjects subjectRecords
	Builds   buildRecords
	Verdicts verdicts
	Tests    testRecords
	Misses   Misses
}

// MarshalBinary encodes the history for a cache. Only the same build of cisave is sure to read it.
func (h *History) MarshalBinary() ([]byte, error) {
	return encode(&h.state)
}

// UnmarshalBinary replaces the history with one that MarshalBinary encoded.
func (h *History) UnmarshalBinary(encoded []byte) error {
	h.state = snapshot{}
	return decode(encoded, &h.state)
}

// largeMap is a map that grows with every run. It is encoded as two lists, which gob decodes much faster than a map.
type largeMap[Key comparable, Value any] map[Key]Value

type mapEntries[Key comparable, Value any] struct {
	Keys   []Key
	Values []Value
}

// GobEncode implements [gob.GobEncoder].
func (m largeMap[Key, Value]) GobEncode() ([]byte, error) {
	var entries mapEntries[Key, Value]
	for key, value := range m {
		entries.Keys = append(entries.Keys, key)
		entries.Values = append(entries.Values, value)
	}
	return encode(entries)
}

// GobDecode implements [gob.GobDecoder].
func (m *largeMap[Key, Value]) GobDecode(encoded []byte) error {
	var entries mapEntries[Key, Value]
	if err := decode(encoded, &entries); err != nil {
		return err
	}
	*m = make(largeMap[Key, Value], len(entries.Keys))
	for i, key := range entries.Keys {
		(*m)[key] = entries.Values[i]
	}
	return nil
}

func encode[Value any](value Value) ([]byte, error) {
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(value)
	return encoded.Bytes(), err
}

func decode[Value any](encoded []byte, into *Value) error {
	return gob.NewDecoder(bytes.NewReader(encoded)).Decode(into)
}
