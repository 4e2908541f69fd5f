// Package tomlfile reads the hub's TOML files strictly.
package tomlfile

import (
	"fmt"
	"io"
	"os"

	"github.com/BurntSushi/toml"

	"github.com/cisave/cisave/internal/table"
)

// Read refuses a key that has no place, since a misspelt one would otherwise be ignored.
func Read[T any](path string, into *T) error {
	const maxBytes = 1 << 20
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(table.Decode(file), maxBytes+1))
	if err != nil {
		return err
	}
	if len(text) > maxBytes {
		return fmt.Errorf("%s is larger than the limit of 1 MiB", path)
	}
	meta, err := toml.Decode(string(text), into)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if unknown := meta.Undecoded(); len(unknown) > 0 {
		return fmt.Errorf("%s: there is no setting %q; correct or remove it", path, unknown[0].String())
	}
	return nil
}
