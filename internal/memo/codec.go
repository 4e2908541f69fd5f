package memo

import (
	"encoding/binary"
	"reflect"
	"unsafe"
)

// encoding/gob would drop unexported fields, and copy what two pointers share. A history is made of
// both, and a field that a hand-written codec forgot would change decisions only when the cache is warm.

// codec moves values of one type, at an address, to and from bytes.
type codec struct {
	write func(*writer, unsafe.Pointer)
	read  func(*reader, unsafe.Pointer)
	// flat means that the value is its own bytes.
	flat bool
}

type writer struct {
	bytes []byte
	// numbers counts, from 1, the things pointed to.
	numbers map[target]int
}

type target struct {
	address unsafe.Pointer
	of      *codec
}

type reader struct {
	bytes   []byte
	targets []target
}

func (w *writer) number(n int) { w.bytes = binary.AppendUvarint(w.bytes, uint64(n)) }

func (r *reader) number() int {
	n, size := binary.Uvarint(r.bytes)
	r.bytes = r.bytes[size:]
	return int(n)
}

func (r *reader) take(size int) (taken []byte) {
	taken = r.bytes[:size]
	r.bytes = r.bytes[size:]
	return taken
}

func bytesAt(p unsafe.Pointer, size int) []byte { return unsafe.Slice((*byte)(p), size) }

func encode[T any](value *T) []byte {
	w := &writer{numbers: map[target]int{}}
	codecs{}.of(reflect.TypeFor[T]()).write(w, unsafe.Pointer(value))
	return w.bytes
}

// decode takes what this executable's encode gave. Strings share the content's memory.
func decode[T any](content []byte) *T {
	value := new(T)
	codecs{}.of(reflect.TypeFor[T]()).read(&reader{bytes: content}, unsafe.Pointer(value))
	return value
}

type codecs map[reflect.Type]*codec

func (known codecs) of(t reflect.Type) *codec {
	if known[t] != nil {
		return known[t]
	}
	c := &codec{}
	known[t] = c // A type may refer to itself.
	switch kind := t.Kind(); {
	case kind >= reflect.Bool && kind <= reflect.Complex128:
		*c = flatCodec(t)
	case kind == reflect.String:
		*c = stringCodec
	case kind == reflect.Struct || kind == reflect.Array:
		*c = known.partsCodec(t)
	case kind == reflect.Slice:
		*c = sliceCodec(t, known.of(t.Elem()))
	case kind == reflect.Map:
		*c = mapCodec(t, known.of(t.Key()), known.of(t.Elem()))
	case kind == reflect.Pointer:
		*c = pointerCodec(t, known.of(t.Elem()))
	default:
		panic("memo: cannot store a " + t.String())
	}
	return c
}

func flatCodec(t reflect.Type) codec {
	size := int(t.Size())
	return codec{
		func(w *writer, p unsafe.Pointer) { w.bytes = append(w.bytes, bytesAt(p, size)...) },
		func(r *reader, p unsafe.Pointer) { copy(bytesAt(p, size), r.take(size)) }, true,
	}
}

var stringCodec = codec{
	write: func(w *writer, p unsafe.Pointer) {
		w.number(len(*(*string)(p)))
		w.bytes = append(w.bytes, *(*string)(p)...)
	},
	read: func(r *reader, p unsafe.Pointer) {
		text := r.take(r.number())
		*(*string)(p) = unsafe.String(unsafe.SliceData(text), len(text))
	},
}

func (known codecs) partsCodec(t reflect.Type) codec {
	type part struct {
		*codec
		offset uintptr
	}
	var parts []part
	for i := 0; t.Kind() == reflect.Struct && i < t.NumField(); i++ {
		parts = append(parts, part{known.of(t.Field(i).Type), t.Field(i).Offset})
	}
	for i := 0; t.Kind() == reflect.Array && i < t.Len(); i++ {
		parts = append(parts, part{known.of(t.Elem()), uintptr(i) * t.Elem().Size()})
	}
	flat := true
	for _, part := range parts {
		flat = flat && part.flat
	}
	if flat {
		return flatCodec(t)
	}
	return codec{
		write: func(w *writer, p unsafe.Pointer) {
			for _, part := range parts {
				part.write(w, unsafe.Add(p, part.offset))
			}
		},
		read: func(r *reader, p unsafe.Pointer) {
			for _, part := range parts {
				part.read(r, unsafe.Add(p, part.offset))
			}
		},
	}
}

// writeLength stores one more than it, and zero for nil.
func (w *writer) writeLength(value reflect.Value) {
	if value.IsNil() {
		w.number(0)
	} else {
		w.number(value.Len() + 1)
	}
}

func sliceCodec(t reflect.Type, item *codec) codec {
	size := int(t.Elem().Size())
	empty := reflect.MakeSlice(t, 0, 0)
	return codec{
		write: func(w *writer, p unsafe.Pointer) {
			slice := reflect.NewAt(t, p).Elem()
			w.writeLength(slice)
			if item.flat {
				w.bytes = append(w.bytes, bytesAt(slice.UnsafePointer(), slice.Len()*size)...)
				return
			}
			for i := range slice.Len() {
				item.write(w, unsafe.Add(slice.UnsafePointer(), i*size))
			}
		},
		read: func(r *reader, p unsafe.Pointer) {
			length := r.number() - 1
			if length < 0 {
				return
			}
			slice := reflect.NewAt(t, p).Elem()
			slice.Set(empty)
			slice.Grow(length)
			slice.SetLen(length)
			if item.flat {
				copy(bytesAt(slice.UnsafePointer(), length*size), r.take(length*size))
				return
			}
			for i := range length {
				item.read(r, unsafe.Add(slice.UnsafePointer(), i*size))
			}
		},
	}
}

func mapCodec(t reflect.Type, key, item *codec) codec {
	return codec{
		write: func(w *writer, p unsafe.Pointer) {
			m := reflect.NewAt(t, p).Elem()
			k := reflect.New(t.Key())
			v := reflect.New(t.Elem())
			w.writeLength(m)
			for entry := m.MapRange(); entry.Next(); {
				k.Elem().SetIterKey(entry)
				v.Elem().SetIterValue(entry)
				key.write(w, k.UnsafePointer())
				item.write(w, v.UnsafePointer())
			}
		},
		read: func(r *reader, p unsafe.Pointer) {
			length := r.number() - 1
			if length < 0 {
				return
			}
			m := reflect.MakeMapWithSize(t, length)
			k := reflect.New(t.Key())
			v := reflect.New(t.Elem())
			for range length {
				k.Elem().SetZero()
				v.Elem().SetZero()
				key.read(r, k.UnsafePointer())
				item.read(r, v.UnsafePointer())
				m.SetMapIndex(k.Elem(), v.Elem())
			}
			reflect.NewAt(t, p).Elem().Set(m)
		},
	}
}

func pointerCodec(t reflect.Type, item *codec) codec {
	return codec{
		write: func(w *writer, p unsafe.Pointer) {
			to := target{*(*unsafe.Pointer)(p), item}
			if to.address == nil || w.numbers[to] != 0 {
				w.number(w.numbers[to])
				return
			}
			w.numbers[to] = len(w.numbers) + 1
			w.number(len(w.numbers))
			item.write(w, to.address)
		},
		read: func(r *reader, p unsafe.Pointer) {
			switch number := r.number(); {
			case number > len(r.targets):
				to := target{reflect.New(t.Elem()).UnsafePointer(), item}
				r.targets = append(r.targets, to)
				*(*unsafe.Pointer)(p) = to.address
				item.read(r, to.address)
			case number > 0 && r.targets[number-1].of == item:
				*(*unsafe.Pointer)(p) = r.targets[number-1].address
			}
		},
	}
}
