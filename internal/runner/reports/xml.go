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
