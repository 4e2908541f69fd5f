package infer

import "maps"

// Rival is a gate for replays only, with which the others can be compared.
type Rival struct {
	// Risk is compared with a setting's threshold. At NaN the build runs. It is called from many threads.
	Risk func(*Situation) float64
	// Blind means that it does not read the change, and so has no reason to run one that is in doubt.
	// Otherwise Risk is only asked about a change that is known.
	Blind bool
}

// Rivals holds rivals by name.
type Rivals map[Gate]Rival

// WithRivals returns an engine that also knows the given rivals.
func (e *Engine) WithRivals(rivals Rivals) *Engine {
	extended := *e
	extended.rivals = Rivals{}
	maps.Copy(extended.rivals, e.rivals)
	maps.Copy(extended.rivals, rivals)
	return &extended
}

// IsBlind reports whether a gate never reads the change.
func (e *Engine) IsBlind(gate Gate) bool {
	return gate == GateSubsequentFailures || e.rivals[gate].Blind
}
