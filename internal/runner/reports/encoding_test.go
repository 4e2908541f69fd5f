package reports

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/cisave/cisave/internal/testenv"
)

func TestLatin1(t *testing.T) {
	report := parsed(t, "<?xml version='1.0' encoding='ISO-8859-1'?><testsuite><testcase name='caf\xe9'/></testsuite>")
	expectResults(t, report, []Test{{ID: "café", Attempts: []Outcome{Passed}}})
}

// PowerShell writes this when it redirects a command's output.
func TestUTF16(t *testing.T) {
	encoder := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	text := testenv.Must(encoder.String(goTestPasses + goPackagePasses + "\r\n"))(t)
	expectResults(t, parsed(t, text), []Test{{ID: "p::TestA", Attempts: []Outcome{Passed}, Seconds: 2}})
}

func TestControlCharacters(t *testing.T) {
	const failure = "<failure>\x1b[31m\x00\xff&#x0;</failure>"
	const testCase = `<testcase name="a&#27;&#xe9;">` + failure + `</testcase>`
	report := parsed(t, `<?xml version="1.1"?><testsuite>`+testCase+`</testsuite>`)
	expectResults(t, report, []Test{{ID: "a?é", Attempts: []Outcome{Failed}}})
}

func TestControlCharactersAreReplacedWhereverAChunkEnds(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		padding := strings.Repeat("é", rapid.IntRange(0, 5000).Draw(t, "padding"))
		cases := strings.Repeat(`<testcase name="é&#27;&#xe9;`+"\x1b"+`"/>`, 300)
		var report Report
		err := report.read(strings.NewReader(`<?xml version="1.1"?><testsuite>` + padding + cases + `</testsuite>`))
		wrong := slices.ContainsFunc(report.Tests, func(test Test) bool { return test.name != "é?é?" })
		if err != nil || len(report.Tests) != 300 || wrong {
			t.Fatalf("got %d tests and %v", len(report.Tests), err)
		}
	})
}
