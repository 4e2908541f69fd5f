package trace

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/klauspost/compress/zstd"
)

// Version is the format of an encoded trace. It is the encoding's first byte.
const Version = 1

const (
	// maxDecodedBytes bounds the memory that a damaged trace can take.
	maxDecodedBytes = 1 << 30
	// A trace is written in parts, since gob copies a large message many times while it reads it.
	nodesPerPart = 2000
)

// part holds either one file of a trace, or some of its nodes.
type part struct {
	Sources map[string]*Source
	Nodes   []Node
}

// Encode returns the trace as stores keep it.
func (t *Trace) Encode() ([]byte, error) {
	encoded := bytes.NewBuffer([]byte{Version})
	compressor, err := zstd.NewWriter(encoded, zstd.WithEncoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	err = t.write(gob.NewEncoder(compressor))
	err = errors.Join(err, compressor.Close())
	return encoded.Bytes(), err
}

func (t *Trace) write(encoder *gob.Encoder) error {
	rest := *t
	rest.Sources = nil
	rest.Nodes = nil
	messages := []any{rest}
	for _, path := range slices.Sorted(maps.Keys(t.Sources)) {
		messages = append(messages, part{Sources: map[string]*Source{path: t.Sources[path]}})
	}
	for nodes := range slices.Chunk(t.Nodes, nodesPerPart) {
		messages = append(messages, part{Nodes: nodes})
	}
	for _, message := range messages {
		if err := encoder.Encode(message); err != nil {
			return err
		}
	}
	return nil
}

// ErrDamaged means that a trace cannot be read.
var ErrDamaged = errors.New("the trace is damaged")

// Decode reads what [Trace.Encode] wrote.
func Decode(encoded []byte) (*Trace, error) {
	if len(encoded) == 0 {
		return nil, ErrDamaged
	}
	if version := encoded[0]; version > Version {
		const text = "the trace has format version %d, and this cisave reads up to %d; upgrade cisave"
		return nil, fmt.Errorf(text, version, Version)
	}
	decompressor, err := zstd.NewReader(bytes.NewReader(encoded[1:]), zstd.WithDecoderMaxMemory(maxDecodedBytes))
	if err != nil {
		return nil, err
	}
	defer decompressor.Close()

	t := &Trace{Sources: map[string]*Source{}}
	if err := t.read(gob.NewDecoder(decompressor)); err != nil || !t.isConsistent() {
		return nil, ErrDamaged
	}
	return t, nil
}

func (t *Trace) read(decoder *gob.Decoder) error {
	if err := decoder.Decode(t); err != nil {
		return err
	}
	var nodes [][]Node
	for {
		next := part{Sources: t.Sources}
		err := decoder.Decode(&next)
		if errors.Is(err, io.EOF) {
			t.Nodes = slices.Concat(nodes...)
			return nil
		}
		if err != nil {
			return err
		}
		nodes = append(nodes, next.Nodes)
	}
}

// isConsistent reports whether every set holds only nodes that exist.
func (t *Trace) isConsistent() bool {
	for i := range t.Nodes {
		node := &t.Nodes[i]
		for _, set := range []Set{node.Uses, node.Callers, node.After} {
			if !set.isBelow(len(t.Nodes)) {
				return false
			}
		}
	}
	return true
}
