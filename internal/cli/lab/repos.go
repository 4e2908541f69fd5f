package lab

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/cisave/cisave/internal/table"
)

// repository is one line of a list of repositories.
type repository struct{ project, path string }

// readRepositories reads lines of: project, tab, path. A relative path starts at the list's own folder.
func readRepositories(listPath string) ([]repository, error) {
	file, err := os.Open(listPath)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	const maxBytes = 16 << 20
	content, err := io.ReadAll(io.LimitReader(table.Decode(file), maxBytes))
	if err != nil {
		return nil, err
	}
	if len(content) == maxBytes {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB for a list of repositories", listPath, maxBytes>>20)
	}
	separator := '\t'
	for _, other := range ";," { // A spreadsheet may have saved the list with its own separator.
		if !bytes.ContainsRune(content, separator) {
			separator = other
		}
	}
	var repositories []repository
	seen := map[string]string{}
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content)), "\n") {
		fields := strings.FieldsFunc(strings.TrimSpace(line), func(c rune) bool { return c == separator })
		if len(fields) == 0 || fields[0][0] == '#' {
			continue
		}
		if len(fields) < 2 {
			return nil, fmt.Errorf("%s, line %d: %.80q is not a project, a tab and a path", listPath, i+1, line)
		}
		project := strings.Trim(fields[0], `" `)
		path := strings.Trim(fields[1], `" `)
		if !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(listPath), path)
		}
		switch earlier, listed := seen[strings.ToLower(project)]; {
		case len(repositories) == 0 && strings.EqualFold(project, "project"): // a header
		case !listed:
			seen[strings.ToLower(project)] = path
			repositories = append(repositories, repository{project, path})
		case earlier != path:
			return nil, fmt.Errorf("%s, line %d: %q is listed with two paths; keep one", listPath, i+1, project)
		}
	}
	if len(repositories) == 0 {
		return nil, fmt.Errorf("%s lists no repository; write lines of: project, tab, path", listPath)
	}
	return repositories, nil
}
