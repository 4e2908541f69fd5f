package faults

import (
	"path"
	"regexp"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/repo/source"
)

// Kind is the sort of file that a fault is in.
type Kind string

const (
	// Source is the project's own code, outside its test folders.
	Source Kind = "source"
	// Fixture is a data file anywhere, or code that only supports the tests.
	Fixture Kind = "fixture"
	// Configuration is a build file, or a file of settings outside the test folders.
	Configuration Kind = "configuration"
)

// Kinds lists every kind.
var Kinds = []Kind{Source, Fixture, Configuration}

// settingsName matches the usual extensions of settings, and every name that starts with a dot.
var settingsName = regexp.MustCompile(`\.(toml|ini|cfg|conf|properties|ya?ml)$|^\.`)

// kindOf reports false for the files that get no faults: tests, documents, pipelines and code in other languages.
func kindOf(file string, isOwnCode func(string) bool) (Kind, bool) {
	name := path.Base(file)
	inTests := source.InTestFolder(file)
	switch source.KindOf(file, nil) {
	case datasets.BuildFile:
		return Configuration, true
	case datasets.Other:
		if !inTests && settingsName.MatchString(name) {
			return Configuration, true
		}
		return Fixture, true
	case datasets.Source:
		if inTests || name == "conftest.py" {
			return Fixture, true
		}
		return Source, isOwnCode(file)
	default:
		return "", false
	}
}
