// Package tomlfile reads users' TOML files strictly. Start with [Read].
package tomlfile

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/BurntSushi/toml"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxBytes = 1 << 20

// Read decodes a file as [Decode] does. Its errors name the file.
func Read[T any](path string, into *T) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()

	if err := Decode(file, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// Decode reads TOML in UTF-8, or in whatever a byte-order mark says. It refuses a key for which T has no field, since
// a misspelt key would otherwise be ignored.
func Decode[T any](file io.Reader, into *T) error {
	decoded := transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	text, err := io.ReadAll(io.LimitReader(decoded, maxBytes+1))
	if err != nil {
		return err
	}
	if len(text) > maxBytes {
		return errors.New("the file is over the limit of 1 MiB")
	}

	metadata, err := toml.Decode(string(text), into)
	if err != nil {
		return err
	}
	if unknown := metadata.Undecoded(); len(unknown) > 0 {
		key := unknown[0].String()
		return fmt.Errorf("there is no setting %q; check its spelling, and the table that it is under", key)
	}
	return nil
}
