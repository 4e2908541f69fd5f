package api

import "github.com/cisave/cisave/internal/history"

// RunReceipt acknowledges a run.
type RunReceipt struct {
	Receipt
	// WantsTrace asks for the trace that the run names. A hub that is too old to keep traces never does.
	WantsTrace bool `json:"wants_trace,omitempty"`
}

// Page holds some of a project's runs, in order of ID. An empty page is the last.
type Page struct {
	Runs []history.Sealed `json:"runs"`
}

// MaxWantedRuns is the most runs that one request may ask for by ID.
const MaxWantedRuns = 1000

// WantedRuns asks for runs by ID.
type WantedRuns struct {
	IDs []string `json:"ids"`
}

// FoundRuns holds those of the wanted runs that the project has.
type FoundRuns struct {
	Runs []history.Sealed `json:"runs"`
	// More is true if the answer was cut short for its size. The client then asks again for the rest.
	More bool `json:"more"`
}

// PastRuns holds the runs from which a suite's next build is decided, in no particular order.
type PastRuns struct {
	Runs []history.Brief `json:"runs"`
	// Resumed means that Runs holds only, and all, those after the extent that the client knows.
	Resumed bool `json:"resumed,omitempty"`
}

// ExtentFormat writes the time and the digest of a [history.Extent] in a query.
const ExtentFormat = "%d:%x"

// Suites holds the suites that ran last, the latest first.
type Suites struct {
	Suites []history.Suite `json:"suites"`
}
