package source

import (
	"path"
	"regexp"
	"strings"
)

// LooseKeys returns what a file may provide besides its Links. Such links are too
// often wrong to be features, but a test must not be left out for lack of one.
// exists reports whether the tree has a file at a path.
func LooseKeys(file string, exists func(file string) bool) []Key {
	name := path.Base(file)
	keys := []Key{
		byFileName.key(name), // Code too is read or run by name.
		byExtension.key(strings.ToLower(path.Ext(name))),
	}
	language := languages[LanguageOf(file)]
	if language.looseKeys != nil {
		keys = append(keys, language.looseKeys(file, exists)...)
	}
	return keys
}

// maxLooseNameBytes is the length above which a string is not read for loose links.
const maxLooseNameBytes = 200

// computedName matches the end of a file's name that is put together, or of a glob.
var computedName = regexp.MustCompile(`(?:^|[}*/]|%[sdv])(\.\w{2,8})$`)

// needDocumentsByExtension reads a string. Code that opens "*.md" or "%s.md" is taken to use every such file.
func needDocumentsByExtension(facts *Facts, text string) {
	if len(text) > maxLooseNameBytes {
		return
	}
	extension := strings.ToLower(path.Ext(text))
	isDocument := docExtensions[extension] || mediaExtensions[extension] || extension == ".txt"
	if isDocument && computedName.MatchString(text) {
		facts.need(byExtension, extension)
	}
}
