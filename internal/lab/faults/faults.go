// Package faults draws small faults for a project's files, to check that test selection lets none through.
package faults

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/repo/source"
)

// Kind is the sort of file that a fault is in.
type Kind string

// The kinds. Fixtures are data files anywhere, and the code in test folders that is no test.
const (
	Source        Kind = "source"
	Fixture       Kind = "fixture"
	Configuration Kind = "configuration"
)

// Kinds lists them all.
var Kinds = []Kind{Source, Fixture, Configuration}

// Fault is one changed line.
type Fault struct {
	Kind Kind   `json:"kind"`
	File string `json:"file"`
	Line int    `json:"line"`
	// Before and After are the text that was replaced, and its replacement.
	Before string `json:"before"`
	After  string `json:"after"`
	// Original and Faulty are the whole file.
	Original, Faulty string `json:"-"`
}

var settingsFile = regexp.MustCompile(`\.(toml|ini|cfg|conf|properties|ya?ml)$|^\.`)

// kindOf returns "" for tests, documents, pipelines and the code of other runners.
func kindOf(file string, isOwnCode func(string) bool) Kind {
	switch kind, inTests := source.KindOf(file, nil), source.InTestFolder(file); {
	case kind == datasets.BuildFile || (kind == datasets.Other && !inTests && settingsFile.MatchString(path.Base(file))):
		return Configuration
	case kind == datasets.Other || (kind == datasets.Source && (inTests || path.Base(file) == "conftest.py")):
		return Fixture
	case kind == datasets.Source && isOwnCode(file):
		return Source
	}
	return ""
}

// Draw returns count distinct faults of each kind, or as many as there is room for. Each file is as likely as any other.
func Draw(checkout fs.FS, files []string, isOwnCode func(string) bool, count int, seed uint64) (faults []Fault) {
	random := rand.New(rand.NewPCG(seed, 0))
	for _, kind := range Kinds {
		candidates := slices.DeleteFunc(slices.Sorted(slices.Values(files)), func(file string) bool { return kindOf(file, isOwnCode) != kind })
		for drawn, tries := 0, 0; drawn < count && tries < 100*count && len(candidates) > 0; tries++ {
			file := candidates[random.IntN(len(candidates))]
			info, statErr := fs.Lstat(checkout, file)
			content, err := fs.ReadFile(checkout, file)
			if statErr != nil || err != nil || !info.Mode().IsRegular() || !utf8.Valid(content) {
				continue
			}
			if fault, found := mutate(kind, file, string(content), random); found && !slices.Contains(faults, fault) {
				faults = append(faults, fault)
				drawn++
			}
		}
	}
	return faults
}

var (
	opposites = map[string]string{
		" == ": " != ", " != ": " == ", " === ": " !== ", " !== ": " === ", " < ": " >= ", " > ": " <= ", " <= ": " > ", " >= ": " < ", " + ": " - ", " - ": " + ",
		" && ": " || ", " || ": " && ", " and ": " or ", " or ": " and ", "true": "false", "false": "true", "True": "False", "False": "True",
	}
	inCode      = regexp.MustCompile(` (===?|!==?|[<>]=?|[-+]|&&|\|\||and|or) |\b(true|false|True|False|\d{1,9})\b`)
	inData      = regexp.MustCompile(`\w+`)
	commentLine = regexp.MustCompile(`^\s*(#|//|/?\*)`)
)

func mutate(kind Kind, file, text string, random *rand.Rand) (Fault, bool) {
	pattern := inData
	if kind == Source {
		pattern = inCode
	}
	places := pattern.FindAllStringIndex(text, -1)
	if len(places) == 0 {
		return Fault{}, false
	}
	place := places[random.IntN(len(places))]
	before := text[:place[0]]
	word := text[place[0]:place[1]]
	changed := opposites[word]
	if number, err := strconv.Atoi(word); err == nil {
		changed = fmt.Sprint(number + 1)
	} else if changed == "" {
		changed = word + "x"
	}
	fault := Fault{kind, file, strings.Count(before, "\n") + 1, word, changed, text, before + changed + text[place[1]:]}
	return fault, !commentLine.MatchString(before[strings.LastIndex(before, "\n")+1:])
}
