package job

import (
	"github.com/cisave/cisave/internal/job/plans"
	"github.com/cisave/cisave/internal/job/workspace"
)

// Plan has moved to package plans.
type Plan = plans.Plan

// NamedSuite has moved to package workspace.
var NamedSuite = workspace.NamedSuite
