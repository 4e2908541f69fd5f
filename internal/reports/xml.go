package reports

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"unicode/utf8"

	"golang.org/x/text/transform"
)

// readXML reads one root element, or several where reports have been joined end to end.
func (r *Report) readXML(text io.Reader) error {
	decoder := xml.NewDecoder(transform.NewReader(text, xmlCleaner{}))
	for roots := 0; ; roots++ {
		root, found, err := nextChild(decoder)
		switch {
		case errors.Is(err, io.EOF) && roots > 0:
			return nil
		case errors.Is(err, io.EOF):
			return errors.New("the XML has no elements; the runner may have died while writing it")
		case !found:
		case root.Name.Local == "testsuites" || root.Name.Local == "testsuite":
			err = r.readJUnitSuite(decoder, root, "", 1)
		case root.Name.Local == "TestRun":
			err = r.readTRX(decoder, root)
		case roots == 0:
			return fmt.Errorf("%w, but XML that starts with <%.40s>", errOtherFormat, root.Name.Local)
		default:
			return fmt.Errorf("the report goes on with <%.40s>, which is neither JUnit nor TRX", root.Name.Local)
		}
		if _, malformed := errors.AsType[*xml.SyntaxError](err); malformed {
			return fmt.Errorf("%w; the report is damaged or cut short", err)
		}
		if err != nil {
			return err
		}
	}
}

// nextChild reads up to the start of the next element. found is false if the enclosing element ends first.
func nextChild(decoder *xml.Decoder) (child xml.StartElement, found bool, err error) {
	for {
		token, err := decoder.Token()
		if err != nil {
			return child, false, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			return token, true, nil
		case xml.EndElement:
			return child, false, nil
		}
	}
}

func attribute(element xml.StartElement, name string) string {
	for _, attribute := range element.Attr {
		if attribute.Name.Local == name {
			return attribute.Value
		}
	}
	return ""
}

// xmlCleaner replaces the control characters that runners copy from test output, which XML forbids.
// It drops declarations too, since the text has already been decoded.
type xmlCleaner struct{ transform.NopResetter }

var (
	declaration        = regexp.MustCompile(`<\?xml [^>\n]*\?>`)
	characterReference = regexp.MustCompile(`&#(x[0-9a-fA-F]{1,6}|[0-9]{1,7});`)
)

// Transform implements transform.Transformer. Its output is never longer than its input.
func (xmlCleaner) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	if len(dst) < len(src) {
		return 0, 0, transform.ErrShortDst
	}
	read = len(src)
	if !atEOF {
		read = lengthOfWholeItems(src)
	}
	text := declaration.ReplaceAll(src[:read], nil)
	text = characterReference.ReplaceAllFunc(text, legalReference)
	written = copy(dst, bytes.Map(legalCharacter, text))
	if read < len(src) {
		return written, read, transform.ErrShortSrc
	}
	return written, read, nil
}

// lengthOfWholeItems returns a place to cut the text at which no character, reference or declaration is split.
func lengthOfWholeItems(text []byte) int {
	const longestItem = 128
	end := max(0, len(text)-longestItem)
	start := max(0, end-longestItem)
	if marker := bytes.LastIndexAny(text[start:end], "<&"); marker >= 0 {
		return start + marker
	}
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return end
}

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
