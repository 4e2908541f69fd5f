// Command lint checks the rules of this code base that golangci-lint has no linter for.
// It takes Go files, by their paths from the repository's root, and exits with 1 if any breaks a rule.
package main

import (
	"fmt"
	"go/parser"
	"go/token"
	"io"
	"os"
)

func main() {
	count, err := lintFiles(os.Stdout, os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, "lint:", err)
	}
	if err != nil || count > 0 {
		os.Exit(1)
	}
}

// lintFiles prints a line for each finding, and returns their number.
func lintFiles(out io.Writer, paths []string) (count int, err error) {
	positions := token.NewFileSet()
	for _, path := range paths {
		file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return count, err
		}
		for _, found := range check(path, file) {
			fmt.Fprintf(out, "%s: %s\n", positions.Position(found.position), found.message)
			count++
		}
	}
	return count, nil
}
