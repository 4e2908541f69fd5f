package coverage

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cisave/cisave/internal/table"
)

// Read takes Go cover profiles and LCOV files. A test is named by LCOV's TN line, or else after its file.
// Only paths below a prefix, a module's path or a folder, are the provider's.
func Read(files []string, prefixes ...string) (Profile, error) {
	r := &reader{Profile: Profile{Measured: Lines{}, Tests: map[string]Lines{}}, origins: map[string]string{}}
	for _, prefix := range prefixes {
		r.prefixes = append(r.prefixes, strings.TrimSuffix(slashed(prefix), "/")+"/")
	}
	for _, file := range files {
		if err := r.read(file); err != nil {
			return Profile{}, err
		}
	}
	if len(r.Measured) == 0 {
		return Profile{}, fmt.Errorf("no covered file is below %q; they have paths such as %q, so say with --strip where the provider's start", prefixes, r.example)
	}
	for _, lines := range r.Tests {
		lines.merge()
	}
	return r.Profile, nil
}

func slashed(name string) string { return path.Clean(strings.ReplaceAll(name, `\`, "/")) }

type reader struct {
	Profile
	prefixes []string
	example  string
	// origins holds the file that each test is named after.
	origins map[string]string
}

var (
	goBlock  = regexp.MustCompile(`^(.+):(\d{1,9})\.\d+,(\d{1,9})\.\d+ \d+ (\d+)$`)
	lcovLine = regexp.MustCompile(`^DA:(\d{1,9}),(-?[\d.eE+]+)(,.*)?$`)
	// lcovOther matches the records about functions, branches and totals.
	lcovOther = regexp.MustCompile(`^(#|(FN[A-Z]*|BR[A-Z]+|L[FH]|VER|MC[A-Z]+):)`)
)

func (r *reader) read(name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	stem := strings.TrimSuffix(filepath.Base(name), filepath.Ext(name))
	test := stem
	source := ""
	known := false
	row := 0
	lines := bufio.NewScanner(table.Decode(file))
	for lines.Buffer(nil, 1<<20); lines.Scan(); {
		line := strings.TrimSpace(lines.Text())
		key, value, _ := strings.Cut(line, ":")
		row++
		switch {
		case strings.Contains(line, "\r"):
			return fmt.Errorf("%s, line %d has a carriage return inside; save it with LF or CRLF line ends", name, row)
		case line == "" || lcovOther.MatchString(line):
			continue
		case key == "TN" || key == "mode":
			test = stem
			if key == "TN" {
				test = cmp.Or(value, stem)
			}
		case key == "SF":
			source = value
		case line == "end_of_record":
			source = ""
		default:
			if m := lcovLine.FindStringSubmatch(line); m != nil && source != "" {
				r.add(test, source, m[1], m[1], m[2])
			} else if m := goBlock.FindStringSubmatch(line); m != nil && known {
				r.add(test, m[1], m[2], m[3], m[4])
			} else {
				return fmt.Errorf("%s, line %d: %.80q is of neither a Go cover profile nor LCOV", name, row, line)
			}
		}
		known = true
		if test == stem && cmp.Or(r.origins[test], name) != name {
			return fmt.Errorf("%s and %s would both be the test %q; name each file after its test", r.origins[test], name, test)
		} else if test == stem {
			r.origins[test] = name
		}
		if r.Tests[test] == nil {
			r.Tests[test] = Lines{}
		}
	}
	if lines.Err() != nil || !known || source != "" {
		return cmp.Or(lines.Err(), fmt.Errorf("%s is empty or cut short, which would hide lines that the test runs; write it again", name))
	}
	r.Measured.merge() // Every file repeats these.
	return nil
}

func (r *reader) add(test, source, first, last, count string) {
	r.example = slashed(source)
	at := slices.IndexFunc(r.prefixes, func(prefix string) bool {
		return strings.HasPrefix(r.example, prefix) || (prefix == "./" && !path.IsAbs(r.example))
	})
	if at < 0 {
		return
	}
	file := strings.TrimPrefix(r.example, r.prefixes[at])
	from, _ := strconv.Atoi(first) // The patterns let through only numbers.
	to, _ := strconv.Atoi(last)
	r.Measured[file] = append(r.Measured[file], Span{from, to})
	if count != "0" {
		r.Tests[test][file] = append(r.Tests[test][file], Span{from, to})
	}
}
