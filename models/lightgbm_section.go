package models

import (
	"fmt"
	"strconv"
	"strings"
)

// section is a run of key=value lines in LightGBM text: the header, or one tree. The functions that read its values
// return no error. They keep the first one in err.
type section struct {
	lines []string
	err   error
}

// splitSections returns the header, and a section for each tree.
func splitSections(text string) (header *section, trees []*section) {
	header = &section{}
	current := header
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "Tree=") {
			current = &section{}
			trees = append(trees, current)
		}
		current.lines = append(current.lines, strings.TrimSpace(line))
	}
	return header, trees
}

// fail keeps err, unless the section already has an error.
func (s *section) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

func (s *section) lookup(key string) (value string, found bool) {
	for _, line := range s.lines {
		name, value, _ := strings.Cut(line, "=")
		if name == key {
			return value, true
		}
	}
	return "", false
}

func (s *section) has(key string) bool {
	_, found := s.lookup(key)
	return found
}

// text returns a key's value, or "" if the section lacks the key.
func (s *section) text(key string) string {
	value, _ := s.lookup(key)
	return value
}

// integer returns a key's value, which must be one whole number.
func (s *section) integer(key string) int {
	values := readList(s, key, 1, parseInt32)
	if len(values) != 1 {
		return 0
	}
	return values[0]
}

// anyCount lets a list have any length.
const anyCount = -1

// words returns the items of a key's list, of which there must be count. A key that is absent has none.
func (s *section) words(key string, count int) []string {
	// Only a plain space parts the items. A feature's name may hold other white space.
	words := strings.FieldsFunc(s.text(key), func(c rune) bool { return c == ' ' })
	if count > anyCount && len(words) != count {
		s.fail(fmt.Errorf("%s has %d values instead of %d", key, len(words), count))
	}
	return words
}

// readList parses each of the section's words for a key.
func readList[T any](s *section, key string, count int, parse func(string) (T, error)) []T {
	words := s.words(key, count)
	values := make([]T, len(words))
	for i, word := range words {
		value, err := parse(word)
		if err != nil {
			s.fail(fmt.Errorf("%s holds %.40q", key, word))
		}
		values[i] = value
	}
	return values
}

func parseInt32(word string) (int, error) {
	value, err := strconv.ParseInt(word, 10, 32)
	return int(value), err
}

func parseUint32(word string) (uint32, error) {
	value, err := strconv.ParseUint(word, 10, 32)
	return uint32(value), err
}

func parseFloat(word string) (float64, error) {
	return strconv.ParseFloat(word, 64)
}
