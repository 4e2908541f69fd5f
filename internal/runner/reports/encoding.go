package reports

import (
	"bufio"
	"bytes"
	"io"
	"regexp"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	bufferBytes = 64 << 10
	// declarationBytes is enough to hold an XML declaration.
	declarationBytes = 200
)

var encodingDeclaration = regexp.MustCompile(`^<\?xml[^>]*encoding=["']([\w-]+)`)

// asUTF8 decodes a text by its byte order mark or else its XML declaration. Without either, it is taken for UTF-8.
func asUTF8(source io.Reader) *bufio.Reader {
	raw := bufio.NewReaderSize(source, bufferBytes)
	start, _ := raw.Peek(declarationBytes) // A fault in reading comes up again in the next read.
	decoder := unicode.BOMOverride(declaredEncoding(start).NewDecoder())
	return bufio.NewReaderSize(transform.NewReader(raw, decoder), bufferBytes)
}

func declaredEncoding(start []byte) encoding.Encoding {
	match := encodingDeclaration.FindSubmatch(start)
	// A declaration that can be read as ASCII is not in UTF-16, whatever it says.
	if match == nil || bytes.Contains(match[1], []byte("16")) {
		return unicode.UTF8
	}
	declared, err := htmlindex.Get(string(match[1]))
	if err != nil {
		return unicode.UTF8
	}
	return declared
}
