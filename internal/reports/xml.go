package reports

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
)

// element is a node of a report, without its text.
type element struct {
	name       string
	attributes []xml.Attr
	children   []*element
}

func (e *element) attribute(name string) string {
	if i := slices.IndexFunc(e.attributes, func(a xml.Attr) bool { return a.Name.Local == name }); i >= 0 {
		return e.attributes[i].Value
	}
	return ""
}

// named returns the children that have any of the names.
func (e *element) named(names ...string) (found []*element) {
	for _, child := range e.children {
		if slices.Contains(names, child.name) {
			found = append(found, child)
		}
	}
	return found
}

func (r *Report) parseXML(text []byte) error {
	document, err := readElements(text)
	if err != nil {
		return err
	}
	if len(document.children) == 0 {
		return errors.New("the XML has no elements; the runner may have died while writing it")
	}
	for _, root := range document.children {
		switch root.name {
		case "testsuites", "testsuite":
			r.addJUnit(root)
		case "TestRun":
			r.addTRX(root)
		default:
			return fmt.Errorf("XML that starts with <%.40s> is neither JUnit nor TRX; have the runner write one of those", root.name)
		}
	}
	return nil
}

func readElements(text []byte) (*element, error) {
	decoder := xml.NewDecoder(bytes.NewReader(legalXML(text)))
	open := []*element{{}}
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return open[0], nil
		}
		if err != nil {
			return nil, fmt.Errorf("%w; the report is damaged or cut short", err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			if len(open) > MaxDepth {
				return nil, fmt.Errorf("the report is nested more than %d deep", MaxDepth)
			}
			child, parent := &element{name: token.Name.Local, attributes: token.Attr}, open[len(open)-1]
			parent.children, open = append(parent.children, child), append(open, child)
		case xml.EndElement:
			open = open[:len(open)-1]
		}
	}
}

var (
	declaration        = regexp.MustCompile(`<\?xml [^>\n]*\?>`)
	characterReference = regexp.MustCompile(`&#(x[0-9a-fA-F]{1,6}|[0-9]{1,7});`)
)

// legalXML replaces the control characters that runners copy from test output.
// It drops the declaration too, since the text has already been decoded.
func legalXML(text []byte) []byte {
	text = characterReference.ReplaceAllFunc(declaration.ReplaceAll(text, nil), func(reference []byte) []byte {
		digits, base := string(reference[2:len(reference)-1]), 10
		if digits[0] == 'x' {
			digits, base = digits[1:], 16
		}
		if code, _ := strconv.ParseInt(digits, base, 32); !isLegal(rune(code)) {
			return []byte("?")
		}
		return reference
	})
	return bytes.Map(func(c rune) rune {
		if isLegal(c) {
			return c
		}
		return '?'
	}, text)
}

func isLegal(c rune) bool {
	return c == '\t' || c == '\n' || c == '\r' || (c >= 0x20 && c < 0xD800) || (c >= 0xE000 && c <= 0xFFFD) || (c >= 0x10000 && c <= 0x10FFFF)
}
