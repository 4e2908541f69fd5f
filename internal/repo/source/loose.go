package source

import (
	"path"
	"regexp"
	"strings"
)

// LooseKeys returns what a file may provide besides its Links. Such links are too
// often wrong to be features, but a test must not be left out for lack of one.
// isPackage reports whether a folder has a package.json.
func LooseKeys(file string, isPackage func(folder string) bool) []Key {
	dir, name := path.Split(file)
	firstPart, _, _ := strings.Cut(name, ".")
	keys := []Key{
		key(spaceFileName, name), // Code too is read or run by name.
		key(spaceExtension, strings.ToLower(path.Ext(name))),
	}
	switch LanguageOf(file) {
	case Python:
		for tail := range tails(strings.TrimSuffix(strings.TrimSuffix(file, path.Ext(file)), "/__init__")) {
			keys = append(keys, key(spaceLoosePython, tail))
		}
	case JavaScript, PlainCode:
		if scriptTestName.MatchString(strings.TrimSuffix(name, path.Ext(name))) {
			break
		}
		// ./a may mean a.vue or a.ios.js, and a package's folder any file that its manifest names.
		keys = append(keys, key(spacePath, dir+firstPart))
		if firstPart == "index" {
			keys = append(keys, key(spacePath, path.Dir(file)))
		}
		for folder := range ancestors(path.Dir(file)) {
			if isPackage(folder) {
				return append(keys, key(spacePath, folder))
			}
		}
	}
	return keys
}

var (
	// computedDocument matches the end of a name that is put together, or of a glob.
	computedDocument = regexp.MustCompile(`(?:^|[}*/]|%[sdv])(\.\w{2,8})$`)
	entryPoint       = regexp.MustCompile(`^([A-Za-z_][\w.]*):[A-Za-z_]`)
)

// needLoosely reads a string for what only LooseKeys provides.
func (f *Facts) needLoosely(language Language, text string) {
	if len(text) > 200 {
		return
	}
	if extension := strings.ToLower(path.Ext(text)); (docTypes[extension] || mediaType[extension] || extension == ".txt") && computedDocument.MatchString(text) {
		f.need(spaceExtension, extension)
	}
	if language != Python {
		return
	}
	if match := entryPoint.FindStringSubmatch(text); match != nil {
		f.need(spaceLoosePython, strings.ReplaceAll(match[1], ".", "/"))
	}
}
