package features

import "slices"

// recordMap is a map that grows with every run. A key that was never set has the zero Value.
//
// A replay keeps dozens of clones of a history, and they all meet the same keys. So clones share one index of keys, and
// each has only a list of values. That takes less memory than a map each, and is quicker to read.
type recordMap[Key comparable, Value any] struct {
	// Places gives each key's place in Values. The list ends early if only clones have set the later keys.
	Places map[Key]int32
	Values []Value
}

func (m *recordMap[Key, Value]) get(key Key) (value Value) {
	place, isKnown := m.Places[key]
	if isKnown && int(place) < len(m.Values) {
		value = m.Values[place]
	}
	return value
}

func (m *recordMap[Key, Value]) set(key Key, value Value) { *m.at(key) = value }

// at returns the key's value to be changed in place. The pointer is valid until another key is added.
func (m *recordMap[Key, Value]) at(key Key) *Value {
	place, isKnown := m.Places[key]
	if !isKnown {
		place = int32(len(m.Places))
		put(&m.Places, key, place)
	}
	if lacking := int(place) + 1 - len(m.Values); lacking > 0 {
		m.Values = append(m.Values, make([]Value, lacking)...)
	}
	return &m.Values[place]
}

// clone copies the values as an assignment does.
func (m *recordMap[Key, Value]) clone() recordMap[Key, Value] {
	return recordMap[Key, Value]{Places: m.Places, Values: slices.Clone(m.Values)}
}

// cloneWith is like clone, for values that refer to memory which changes.
func (m *recordMap[Key, Value]) cloneWith(cloneValue func(Value) Value) recordMap[Key, Value] {
	clone := m.clone()
	for place, value := range clone.Values {
		clone.Values[place] = cloneValue(value)
	}
	return clone
}

// encodedMap holds a recordMap as two lists, which gob decodes much faster than a map.
type encodedMap[Key comparable, Value any] struct {
	Keys   []Key
	Values []Value
}

// GobEncode implements [encoding/gob.GobEncoder].
func (m recordMap[Key, Value]) GobEncode() ([]byte, error) {
	keys := make([]Key, len(m.Places))
	for key, place := range m.Places {
		keys[place] = key
	}
	return encode(encodedMap[Key, Value]{Keys: keys, Values: m.Values})
}

// GobDecode implements [encoding/gob.GobDecoder].
func (m *recordMap[Key, Value]) GobDecode(encoded []byte) error {
	var lists encodedMap[Key, Value]
	if err := decode(encoded, &lists); err != nil {
		return err
	}
	m.Values = lists.Values
	m.Places = make(map[Key]int32, len(lists.Keys))
	for place, key := range lists.Keys {
		m.Places[key] = int32(place)
	}
	return nil
}
