// Package faults draws small faults for a project's files, to check that test selection lets none through.
//
// Start at [Draw]. It only describes the faults; the caller writes each one to a checkout and runs the tests.
package faults

import (
	"io/fs"
	"math/rand/v2"
	"slices"
	"unicode/utf8"
)

// Fault is a change of one word or operator in a file.
type Fault struct {
	Kind Kind   `json:"kind"`
	File string `json:"file"`
	// Line counts from 1.
	Line int `json:"line"`
	// Before is the text that was replaced, and After is its replacement.
	Before string `json:"before"`
	After  string `json:"after"`
	// Faulty is the whole content of the file with the fault.
	Faulty string `json:"-"`
}

// triesPerFault ends the search in a project that has room for fewer faults than were asked for.
const triesPerFault = 100

// Draw returns count distinct faults of each kind, in the order of [Kinds], or as many as it finds.
// Each file of a kind is as likely to be tried as any other. The same files and seed give the same faults.
//
// The function isOwnCode reports whether a source file is in the language of the test runner under study.
func Draw(checkout fs.FS, files []string, isOwnCode func(file string) bool, count int, seed uint64) []Fault {
	filesByKind := sortByKind(files, isOwnCode)
	random := rand.New(rand.NewPCG(seed, 0))
	var faults []Fault
	for _, kind := range Kinds {
		faults = append(faults, drawKind(checkout, kind, filesByKind[kind], count, random)...)
	}
	return faults
}

// DrawInSource is like [Draw], but only for the kind [Source].
func DrawInSource(checkout fs.FS, files []string, isOwnCode func(file string) bool, count int, seed uint64) []Fault {
	return drawKind(checkout, Source, sortByKind(files, isOwnCode)[Source], count, rand.New(rand.NewPCG(seed, 0)))
}

func sortByKind(files []string, isOwnCode func(file string) bool) map[Kind][]string {
	filesByKind := map[Kind][]string{}
	for _, file := range slices.Sorted(slices.Values(files)) {
		if kind, ok := kindOf(file, isOwnCode); ok {
			filesByKind[kind] = append(filesByKind[kind], file)
		}
	}
	return filesByKind
}

// drawKind returns up to count distinct faults in the given files, which are all of one kind.
func drawKind(checkout fs.FS, kind Kind, files []string, count int, random *rand.Rand) []Fault {
	if len(files) == 0 {
		return nil
	}
	var faults []Fault
	for tries := 0; len(faults) < count && tries < triesPerFault*count; tries++ {
		file := files[random.IntN(len(files))]
		text, isText := readText(checkout, file)
		if !isText {
			continue
		}
		fault, found := mutate(kind, file, text, random)
		if found && !slices.Contains(faults, fault) {
			faults = append(faults, fault)
		}
	}
	return faults
}

// readText reports false for a file that is unreadable, a symbolic link, or not UTF-8.
func readText(checkout fs.FS, file string) (string, bool) {
	info, err := fs.Lstat(checkout, file)
	if err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	content, err := fs.ReadFile(checkout, file)
	if err != nil || !utf8.Valid(content) {
		return "", false
	}
	return string(content), true
}
