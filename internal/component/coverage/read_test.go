package coverage

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/cisave/cisave/internal/testenv"
)

// These two say the same of the provider m. The folder mine only starts like it.
const (
	goProfile = `mode: count
m/a.go:3.2,4.9 1 12
m/a.go:4.9,5.3 1 1
m/a.go:9.1,9.8 1 0
mine/b.go:1.1,2.2 1 1
`
	lcovProfile = `SF:m/a.go
FN:3,f
DA:3,1
DA:4,7,abc
DA:5,1
DA:9,0
BRDA:4,0,0,-
LF:4
end_of_record
SF:mine/b.go
DA:1,1
end_of_record
`
)

func TestEveryFormOfAFileGivesTheSameProfile(t *testing.T) {
	want := Profile{
		Measured: Lines{"a.go": {{3, 5}, {9, 9}}},
		Tests:    map[string]Lines{"TestA": {"a.go": {{3, 5}}}},
	}
	const byteOrderMark = "\ufeff"
	onWindows := strings.NewReplacer("\n", "\r\n", "/", `\`).Replace
	inUTF16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String

	for _, c := range []struct{ form, file, text string }{
		{"Go", "TestA.out", goProfile},
		{"Go, saved on Windows", "TestA.out", byteOrderMark + onWindows(goProfile)},
		{"Go, in UTF-16", "TestA.out", testenv.Must(inUTF16(goProfile))(t)},
		{"Go, with stray space", "TestA.out", "\n" + strings.ReplaceAll(goProfile, "\n", " \n\n")},
		{"Go, concatenated", "TestA.out", goProfile + "mode: set\nm/a.go:3.2,4.9 2 0\n"},
		{"LCOV", "TestA.info", lcovProfile},
		{"LCOV, with an empty name", "TestA.info", "TN:\n" + lcovProfile},
		{"LCOV, named and saved on Windows", "named.info", byteOrderMark + onWindows("TN:TestA\n"+lcovProfile)},
		{"both, concatenated", "TestA.txt", goProfile + lcovProfile + goProfile},
	} {
		t.Run(c.form, func(t *testing.T) {
			file := testenv.WriteFile(t, c.file, c.text)
			got := testenv.Must(readFiles([]string{file}, []string{"m"}))(t)
			if difference := cmp.Diff(want, got); difference != "" {
				t.Errorf("-want +got:\n%s", difference)
			}
		})
	}
}

func TestOneLCOVFileMayHoldSeveralTests(t *testing.T) {
	const text = "TN:low\nSF:a.c\nDA:1,1\nDA:7,0\nend_of_record\nTN:high\nSF:./a.c\nDA:1,0\nDA:7,2\nend_of_record\n"
	want := Profile{
		Measured: Lines{"a.c": {{1, 1}, {7, 7}}},
		Tests:    map[string]Lines{"low": {"a.c": {{1, 1}}}, "high": {"a.c": {{7, 7}}}},
	}
	got := testenv.Must(readFiles([]string{testenv.WriteFile(t, "all.info", text)}, []string{"."}))(t)
	if difference := cmp.Diff(want, got); difference != "" {
		t.Errorf("-want +got:\n%s", difference)
	}
}

func TestCoverageThatWouldHideLinesIsRefused(t *testing.T) {
	const good = "mode: set\nm/a.go:1.1,2.2 1 1\n"
	for _, c := range []struct {
		texts []string
		want  string
	}{
		{[]string{""}, "cover.out is empty or cut short"},
		{[]string{"SF:m/a.c\nDA:1,1\n"}, "cover.out is empty or cut short"},
		{[]string{good + "m/a.go:3.1,"}, "cover.out, line 3"},
		{[]string{good + "\nDA:1,1\n"}, "cover.out, line 4"},
		{[]string{"m/a.go:1.1,2.2 1 1\n"}, "cover.out, line 1"},
		{[]string{"<coverage/>"}, "cover.out, line 1"},
		{[]string{strings.ReplaceAll(good, "\n", "\r")}, "cover.out, line 1 has a carriage return"},
		{[]string{"mode: set\nother/a.go:1.1,2.2 1 1\n"}, `such as "other/a.go"`},
		{[]string{good, good}, "would both be the test"},
	} {
		var files []string
		for _, text := range c.texts {
			files = append(files, testenv.WriteFile(t, "cover.out", text))
		}
		_, err := readFiles(files, []string{"m"})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q gives %v, want %q", c.texts, err, c.want)
		}
	}
}
