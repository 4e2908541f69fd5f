package reports

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"unicode/utf8"
)

// tagReader passes on only the tags of some XML, and replaces the characters in them that XML forbids.
//
// Runners copy tests' output into their reports. It can be far larger than the rest, and encoding/xml would hold
// each piece in memory. It also has control characters, which encoding/xml would refuse.
type tagReader struct {
	text *bufio.Reader
	// pending is the part of the last tag that has not been read.
	pending []byte
}

func (t *tagReader) Read(into []byte) (int, error) {
	for len(t.pending) == 0 {
		if err := t.next(); err != nil {
			return 0, err
		}
	}
	count := copy(into, t.pending)
	t.pending = t.pending[count:]
	return count, nil
}

// next reads past the next piece of markup, and keeps it if it is a tag.
func (t *tagReader) next() error {
	if err := t.discardThrough("<"); err != nil {
		return err
	}

	start, _ := t.text.Peek(len("![CDATA[")) // A fault in reading comes up again in the next read.
	switch {
	case bytes.HasPrefix(start, []byte("![CDATA[")):
		return t.discardThrough("]]>")
	case bytes.HasPrefix(start, []byte("!--")):
		return t.discardThrough("-->")
	case bytes.HasPrefix(start, []byte("!")) || bytes.HasPrefix(start, []byte("?")):
		// The declaration goes too, since the text has already been decoded.
		return t.discardThrough(">")
	}

	tag, err := t.readTag()
	tag = characterReference.ReplaceAllFunc(tag, legalReference)
	t.pending = bytes.Map(legalCharacter, tag)
	if errors.Is(err, io.EOF) {
		return nil // The decoder must see the start of the tag, to say that it is cut short.
	}
	return err
}

// discardThrough reads past the next occurrence of a text, without holding more than the buffer in memory.
func (t *tagReader) discardThrough(end string) error {
	for {
		text, err := t.text.Peek(max(t.text.Buffered(), len(end)))
		if index := bytes.Index(text, []byte(end)); index >= 0 {
			_, err = t.text.Discard(index + len(end))
			return err
		}
		if err != nil {
			return err
		}
		// The last bytes stay, since the text that is sought may start among them.
		if _, err := t.text.Discard(len(text) - len(end) + 1); err != nil {
			return err
		}
	}
}

// readTag returns a tag whose "<" has been read. It drops the end of a very long value, such as a failure's message.
// It cuts only at a space or an ampersand, so that no character or reference is split.
func (t *tagReader) readTag() ([]byte, error) {
	const maxValueBytes = 16 << 10
	tag := []byte{'<'}
	// quote is the character that has opened the current value, or zero outside a value.
	var quote byte
	valueStart := 0
	dropping := false

	for {
		c, err := t.text.ReadByte()
		if err != nil {
			return tag, err
		}
		switch {
		case quote == 0 && c == '>':
			return append(tag, c), nil
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
			valueStart = len(tag)
		case quote != 0 && c == quote:
			quote = 0
			dropping = false
		case quote != 0 && len(tag)-valueStart > maxValueBytes && (c == ' ' || c == '&'):
			dropping = true
		}
		if !dropping {
			tag = append(tag, c)
		}
	}
}

var characterReference = regexp.MustCompile(`&#(x[0-9a-fA-F]{1,6}|[0-9]{1,7});`)

// legalReference replaces a reference to a character that XML forbids with a question mark.
func legalReference(reference []byte) []byte {
	digits := string(reference[len("&#") : len(reference)-len(";")])
	base := 10
	if digits[0] == 'x' {
		digits = digits[1:]
		base = 16
	}
	code, _ := strconv.ParseInt(digits, base, 32) // The pattern lets through only digits.
	if legalCharacter(rune(code)) != rune(code) {
		return []byte("?")
	}
	return reference
}

// legalCharacter replaces a character that XML forbids with a question mark.
func legalCharacter(c rune) rune {
	switch {
	case c == '\t' || c == '\n' || c == '\r':
		return c
	case c < ' ' || c == 0xFFFE || c == 0xFFFF || !utf8.ValidRune(c):
		return '?'
	default:
		return c
	}
}
