// Package remote keeps runs on a hub.
package remote

import "github.com/cisave/cisave/internal/hub"

// Store is to move here.
type Store = hub.History

// Open is to move here.
var Open = hub.NewHistory
