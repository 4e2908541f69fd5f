package models

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
)

// MaxFileBytes is the size above which a model file is refused.
const MaxFileBytes = 512 << 20

// Load reads a model from a file, in either format that [Parse] reads.
func Load(path string) (*Model, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > MaxFileBytes {
		const remedy = "train fewer or smaller trees"
		return nil, fmt.Errorf("%s: a model may have at most %d MiB; %s", path, MaxFileBytes>>20, remedy)
	}

	// A pipe has no size to check, so the limit is applied here too.
	content, err := io.ReadAll(io.LimitReader(file, MaxFileBytes))
	if err != nil {
		return nil, err
	}
	model, err := Parse(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return model, nil
}

// Parse reads a LightGBM text model or an XGBoost JSON model. It refuses one that does not give a single probability.
func Parse(content []byte) (*Model, error) {
	ensemble, err := parseEnsemble(content)
	if err != nil {
		return nil, err
	}
	return New(ensemble)
}

var errUnknownFormat = errors.New(
	"this is neither LightGBM text nor XGBoost JSON (pickles, UBJSON and binary models are not read); " +
		`write one with save_model("model.txt") in LightGBM or save_model("model.json") in XGBoost`)

func parseEnsemble(content []byte) (*Ensemble, error) {
	const byteOrderMark = "\ufeff"
	content = bytes.TrimPrefix(content, []byte(byteOrderMark))
	content = bytes.TrimSpace(content)

	switch {
	case len(content) == 0:
		return nil, errors.New("the file is empty; save the model again")
	case isLightGBMText(content):
		return parseLightGBM(string(content))
	case isJSONObject(content):
		return parseXGBoost(content)
	default:
		return nil, errUnknownFormat
	}
}

func isLightGBMText(content []byte) bool {
	firstLine, _, _ := bytes.Cut(content, []byte("\n"))
	return string(bytes.TrimSpace(firstLine)) == "tree"
}

// isJSONObject tells JSON from XGBoost's binary UBJSON, which also starts with a brace but holds zero bytes.
func isJSONObject(content []byte) bool {
	return bytes.HasPrefix(content, []byte("{")) && bytes.IndexByte(content, 0) < 0
}

// damagedModel wraps a problem that no undamaged model could have.
func damagedModel(problem error) error {
	return fmt.Errorf("the model is damaged or cut short (%w); save it again", problem)
}
