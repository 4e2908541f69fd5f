package coverage

import (
	"bytes"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/repo/git"
	"github.com/cisave/cisave/internal/repo/source"
)

// isDocument reports whether a file is prose, a picture or the like, which matters only if something reads it.
// A list of ignored files, such as .gitignore, does not count, since packagers obey it.
func isDocument(file string) bool {
	return source.KindOf(file, nil).Harmless() && !strings.HasSuffix(file, "ignore")
}

// aboutTheProject matches the places that by custom hold what is written about a project, and is no part of it.
var aboutTheProject = regexp.MustCompile(`(?i)^(docs?/|documentation/|\.github/|` +
	`(readme|changelog|changes|history|news|licen[cs]e|copying|notice|authors|contributing|contributors|` +
	`code_of_conduct|security|codeowners|\.mailmap|\.git-blame-ignore-revs)(\.[^/]*)?$)`)

// usedAsData says, for each changed file, whether a commit of the provider may embed, ship or read it.
// Coverage shows which code ran and not what it read, so it cannot say which tests depend on such a file.
func usedAsData(ctx context.Context, repo *git.Repo, commit string, changed []git.Delta) (map[string]bool, error) {
	used := map[string]bool{}
	if len(changed) == 0 {
		return used, nil
	}
	tree, err := repo.Tree(ctx, commit)
	if err != nil {
		return nil, err
	}

	// Go ships only the files that it is told to embed. Other languages ship whole folders
	// without naming their files, and leave it to users to find them.
	onlyGo := !slices.ContainsFunc(tree, isOtherCodeThanGo) && slices.ContainsFunc(tree, isGo)
	for _, delta := range changed {
		used[delta.Path] = isDocument(delta.Path) && !onlyGo && !aboutTheProject.MatchString(delta.Path)
	}

	readers := slices.DeleteFunc(tree, cannotRead)
	blobs := make([]string, len(readers))
	for i, reader := range readers {
		blobs[i] = reader.New.Blob
	}
	err = repo.ReadBlobs(ctx, blobs, func(i int, content []byte) {
		markWhatItMayRead(used, readers[i].Path, content)
	})
	return used, err
}

// markWhatItMayRead sets those of the files in used that one file of the provider may read.
func markWhatItMayRead(used map[string]bool, reader string, content []byte) {
	isBinary := bytes.IndexByte(content, 0) >= 0 && source.LanguageOf(reader) == source.NotCode
	if isBinary {
		return
	}
	hints := findHints(reader, string(content))
	for file, isUsed := range used {
		if !isUsed && hints.mayRead(file) {
			used[file] = true
		}
	}
}

func isGo(file git.Delta) bool {
	return path.Ext(file.Path) == ".go"
}

func isOtherCodeThanGo(file git.Delta) bool {
	return !isGo(file) && source.KindOf(file.Path, nil) == datasets.Source
}

// cannotRead reports whether a file takes no part in building or running the provider for a user.
// A symbolic link always may, since its content is the name of another file.
func cannotRead(file git.Delta) bool {
	switch file.New.Mode {
	case git.SubmoduleMode:
		return true
	case git.SymlinkMode:
		return false
	}
	kind := source.KindOf(file.Path, nil)
	return kind.Harmless() || kind == datasets.CIFile || kind == datasets.Test || path.Base(file.Path) == "go.sum"
}
