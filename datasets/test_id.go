package datasets

// TestID names a test: a file and, where its runner can tell them apart, a case in that file.
type TestID struct {
	// File is a path from the repository's root. A table of results may give the tail of a path, or a class.
	File string
	// Case is empty if the test is the whole file.
	Case string
}

// String returns FILE, or FILE::CASE. Histories know a test by this name.
func (id TestID) String() string {
	if id.Case == "" {
		return id.File
	}
	return id.File + "::" + id.Case
}
