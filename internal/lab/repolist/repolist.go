// Package repolist reads a user's list of repositories, in which each line has a project, a tab and a path.
// Start with [Read].
package repolist

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxBytes = 16 << 20

// Entry is one line of a list.
type Entry struct {
	Project string
	// Path leads to the project's repository from the working directory.
	Path string
}

// Read returns the entries of a list, in order. A relative path in the list starts at the list's own folder.
//
// It passes over blank lines, lines that start with #, a header, repeated entries and any further fields. It is an
// error if a project has two paths, whatever the letter case of its name, or if there are no entries.
func Read(listPath string) ([]Entry, error) {
	text, err := readText(listPath)
	if err != nil {
		return nil, err
	}
	separator := findSeparator(text)

	var entries []Entry
	pathOf := map[string]string{}
	for i, line := range splitLines(text) {
		fields := strings.FieldsFunc(strings.TrimSpace(line), func(c rune) bool { return c == separator })
		if len(fields) == 0 || strings.HasPrefix(fields[0], "#") {
			continue
		}
		if len(fields) < 2 {
			return nil, fmt.Errorf("%s, line %d: %.80q is not a project, a tab and a path", listPath, i+1, line)
		}

		entry := newEntry(fields, filepath.Dir(listPath))
		isHeader := len(entries) == 0 && strings.EqualFold(entry.Project, "project")
		if isHeader {
			continue
		}
		key := strings.ToLower(entry.Project)
		earlierPath, repeated := pathOf[key]
		if !repeated {
			pathOf[key] = entry.Path
			entries = append(entries, entry)
		} else if earlierPath != entry.Path {
			return nil, fmt.Errorf("%s, line %d: %q is listed with two paths; keep one", listPath, i+1, entry.Project)
		}
	}

	if len(entries) == 0 {
		return nil, fmt.Errorf("%s lists no repository; write lines of: project, tab, path", listPath)
	}
	return entries, nil
}

func newEntry(fields []string, listFolder string) Entry {
	const quotesAndSpaces = `" `

	project := strings.Trim(fields[0], quotesAndSpaces)
	path := strings.Trim(fields[1], quotesAndSpaces)
	if !filepath.IsAbs(path) {
		path = filepath.Join(listFolder, path)
	}
	return Entry{Project: project, Path: path}
}

// readText reads a file in UTF-8, or in whatever its byte-order mark says.
func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()

	decoded := transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	content, err := io.ReadAll(io.LimitReader(decoded, maxBytes))
	if err != nil {
		return "", err
	}
	if len(content) == maxBytes {
		return "", fmt.Errorf("%s is larger than the limit of %d MiB for a list of repositories", path, maxBytes>>20)
	}
	return string(content), nil
}

// findSeparator allows for a spreadsheet that has saved the list with its own separator in place of the tab.
func findSeparator(text string) rune {
	switch {
	case strings.ContainsRune(text, '\t'):
		return '\t'
	case strings.ContainsRune(text, ';'):
		return ';'
	default:
		return ','
	}
}

// splitLines accepts the line ends of any system.
func splitLines(text string) []string {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	text = strings.ReplaceAll(text, "\r", "\n")
	return strings.Split(text, "\n")
}
