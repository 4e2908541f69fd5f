package features

import (
	"bytes"
	"encoding/gob"
)

// snapshot is the whole state of a [History]. Every field below it is exported, and parts refer to each other by number
// and not by pointer, so that encoding/gob keeps all of it.
type snapshot struct {
	// Lines is by branch or pull request.
	Lines    recordMap[string, line]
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

func encode[Value any](value Value) ([]byte, error) {
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(value)
	return encoded.Bytes(), err
}

func decode[Value any](encoded []byte, into *Value) error {
	return gob.NewDecoder(bytes.NewReader(encoded)).Decode(into)
}
