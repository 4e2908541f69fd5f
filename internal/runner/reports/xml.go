package reports

import (
	"bufio"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
)

// readXML reads one root element, or several where reports have been joined end to end.
func (r *Report) readXML(text *bufio.Reader) error {
	decoder := xml.NewDecoder(&tagReader{text: text})
	for isFirst := true; ; isFirst = false {
		root, found, err := nextChild(decoder)
		if errors.Is(err, io.EOF) && isFirst {
			return errors.New("the XML has no elements; the runner may have died while writing it")
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if found {
			err = r.readRoot(decoder, root, isFirst)
		}

		if _, malformed := errors.AsType[*xml.SyntaxError](err); malformed {
			return fmt.Errorf("%w; the report is damaged or cut short", err)
		}
		if err != nil {
			return err
		}
	}
}

// readRoot tells the format from the name of a root element.
func (r *Report) readRoot(decoder *xml.Decoder, root xml.StartElement, isFirst bool) error {
	name := root.Name.Local
	switch {
	case name == "testsuites" || name == "testsuite":
		return r.readJUnitSuite(decoder, root, "", 1)
	case name == "TestRun":
		return r.readTRX(decoder, root)
	case isFirst:
		return fmt.Errorf("%w, but XML that starts with <%.40s>", errOtherFormat, name)
	default:
		return fmt.Errorf("the report goes on with <%.40s>, which is neither JUnit nor TRX", name)
	}
}

// nextChild reads up to the start of the next element. found is false after an error, or if the enclosing element
// ends first.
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

// attribute returns the value of an attribute, or "" if the element has none of that name.
func attribute(element xml.StartElement, name string) string {
	for _, attribute := range element.Attr {
		if attribute.Name.Local == name {
			return attribute.Value
		}
	}
	return ""
}
