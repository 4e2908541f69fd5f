package source

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// Key is the hash of something that one file can provide and another need: a
// class, a module, a path. Two names that share one only add links.
type Key uint64

// namespace is a kind of name. Equal names have different keys in different namespaces.
type namespace uint8

// These namespaces are shared by all languages. Each language declares its own in its file.
var (
	// byPath names a file by its path from the root, with or without its extension.
	byPath = newNamespace('f')
	// belowFolder names every file below a folder.
	belowFolder = newNamespace('u')
	// byFileName names every file of that name, in any folder.
	byFileName = newNamespace('b')
	// byExtension names every file of a type.
	byExtension = newNamespace('x')
	// bySymbol holds the results of SymbolKey.
	bySymbol = newNamespace('t')
)

var namespacesInUse = map[namespace]bool{}

// newNamespace takes any letter that no other namespace has.
func newNamespace(letter namespace) namespace {
	if namespacesInUse[letter] {
		panic(fmt.Sprintf("source: two namespaces have the letter %c", letter))
	}
	namespacesInUse[letter] = true
	return letter
}

func (n namespace) key(name string) Key {
	// Multiplying by this odd number spreads the namespaces over all 64 bits.
	const spread = 0x9e3779b97f4a7c15
	return Key(xxhash.Sum64String(name) + uint64(n)*spread)
}

// SymbolKey identifies a class, method or file stem, whether in CamelCase or snake_case.
func SymbolKey(name string) Key { return bySymbol.key(foldName(name)) }

// foldName spells LineItem and line_item alike.
func foldName(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// sortedSet reorders the keys, and returns the distinct ones in a new slice that is no larger than they need.
func sortedSet(keys []Key) []Key {
	slices.Sort(keys)
	return slices.Clone(slices.Compact(keys))
}
