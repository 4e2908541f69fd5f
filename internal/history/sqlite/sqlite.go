// Package sqlite keeps runs in a local file.
package sqlite

import "github.com/cisave/cisave/internal/history"

// Store is to move here.
type Store = history.SQLite

// DefaultFolder is to move here.
const DefaultFolder = history.DefaultFolder

// These are to move here.
var (
	Open   = history.Open
	Create = history.Create
	File   = history.File
)
