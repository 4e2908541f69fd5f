// Package tomlfile reads users' TOML files strictly.
package tomlfile

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/BurntSushi/toml"

	"github.com/cisave/cisave/internal/table"
)

// Read is Decode for a file, whose path its errors name.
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

// Decode refuses a key that has no place, since a misspelt one would otherwise be ignored.
func Decode[T any](file io.Reader, into *T) error {
	const maxBytes = 1 << 20
	text, err := io.ReadAll(io.LimitReader(table.Decode(file), maxBytes+1))
	if err != nil {
		return err
	}
	if len(text) > maxBytes {
		return errors.New("the file is over the limit of 1 MiB")
	}
	about, err := toml.Decode(string(text), into)
	if err != nil {
		return err
	}
	if unknown := about.Undecoded(); len(unknown) > 0 {
		return fmt.Errorf("there is no setting %q; check its spelling, and the table that it is under", unknown[0].String())
	}
	return nil
}
