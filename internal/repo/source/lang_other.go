package source

import (
	"path"
	"strings"
)

// notCode covers data, documents, vendored code, and whatever else no language claims.
var notCode = definition{
	name:            "none",
	scan:            func(*Facts, *content) {},
	place:           placeByFileName,
	isTest:          func(testCandidate) bool { return false },
	hasBuildScripts: true,
}

// plainCode covers the languages that have no scanner. Their files are linked only by their names.
var plainCode = definition{
	name:   "other",
	scan:   scanPlainCode,
	place:  placeByFileName,
	isTest: isUsualTest,
	extensions: strings.Fields(`.c .h .cc .cpp .cxx .hpp .cs .rs .swift .m .mm .php .pl .pm .sh .bash
		.clj .ex .exs .erl .hs .lua .r .dart .coffee .vue .svelte .sql .s`),
	// JavaScript can import some of these, such as Vue's and Svelte's components.
	looseKeys: javaScriptLooseKeys,
}

func scanPlainCode(facts *Facts, file *content) {
	facts.CodeLines = countNonBlankLines(file.text)
}

func placeByFileName(links *Links, file location) {
	links.provide(byFileName, path.Base(file.path))
}
