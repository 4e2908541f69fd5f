package source

import "strings"

// gherkin covers Cucumber's feature files.
var gherkin = definition{
	name:             "Gherkin",
	scan:             scanGherkin,
	place:            placeGherkin,
	isTest:           func(testCandidate) bool { return true },
	extensions:       []string{".feature"},
	loggedExtensions: []string{".feature"},
	conventions:      conventions{testFolders: "features"},
}

// cucumberSteps names the step definitions below a features folder, by the result of featuresFolder.
var cucumberSteps = newNamespace('s')

func scanGherkin(facts *Facts, file *content) {
	facts.CodeLines = countNonBlankLines(file.text)
	facts.TestCases = strings.Count(file.text, "Scenario:") + strings.Count(file.text, "Scenario Outline:")
}

func placeGherkin(links *Links, file location) {
	links.need(cucumberSteps, featuresFolder(file.path))
}

// featuresFolder returns the outermost folder called features above a file, or "".
func featuresFolder(file string) string {
	before, _, found := strings.Cut("/"+file, "/features/")
	if !found {
		return ""
	}
	return before + "/features"
}
