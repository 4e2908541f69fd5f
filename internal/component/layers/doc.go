// Package layers stores the difference between two states of a folder as a tar file, called a layer, and applies
// that difference to another copy of the folder. The paper on Conch calls this the environment differencing engine.
//
// [Scan] describes a folder as a [Tree]. [Capture] writes the layer that leads from an earlier tree, its base, to the
// folder as it is now. [Apply] checks a layer, and replays it on a folder that is identical to the base.
//
// Two digests occur. That of a layer is the SHA-256 of its bytes, and is its name on a hub. That of a tree is the
// same for identical folders; the paper and the command "cisave-hub layer sign" call it a signature, though no key
// is involved.
//
// The layout of a layer is in format.go.
package layers
