package store

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

var (
	postgresURL = regexp.MustCompile(`^postgres(ql)?://`)
	// keywordForm matches settings such as "host=db user=hub".
	keywordForm = regexp.MustCompile(`^\w+\s*=`)
	// passwordSetting matches a password's key in any of the usual syntaxes.
	passwordSetting = regexp.MustCompile(`(?i)(password|passwd|\bpass|\bpwd)["']?\s*[=:]`)
	// connectionString matches a URL, USER:PASSWORD@HOST, or a list of settings, whether or not it is well-formed.
	connectionString = regexp.MustCompile(`(?is)://|^\s*postgres(ql)?(:|//)|:.*@|(^|[\s;,&?"'])\w+\s*=`)
)

// MayHoldPassword reports whether a text looks like a database's settings, and so must not be shown or name a file.
func MayHoldPassword(text string) bool {
	text = strings.TrimPrefix(text, filepath.VolumeName(text))
	return passwordSetting.MatchString(text) || connectionString.MatchString(text)
}

// place is where a database is: on a PostgreSQL server, or else in an SQLite file.
type place struct {
	postgres *pgx.ConnConfig
	path     string
}

// locate tells PostgreSQL's settings from the path of a file. It refuses a text that may be mistyped settings.
func locate(database string) (place, error) {
	if !MayHoldPassword(database) {
		return place{path: database}, nil
	}
	settings := strings.TrimSpace(database)
	if postgresURL.MatchString(settings) {
		return locatePostgres(settings)
	}
	// A hub's data may be in a file of this name, and must not give way to an empty database without a word.
	info, err := os.Stat(database)
	if err == nil && info.Mode().IsRegular() {
		if passwordSetting.MatchString(database) {
			return place{}, errors.New("an SQLite file is named after the database's settings, password included; " +
				"rename it with any -wal file, give its new name if it holds the hub's data, and change the password")
		}
		return place{path: database}, nil
	}
	if keywordForm.MatchString(settings) {
		return locatePostgres(settings)
	}
	return place{}, errMalformed
}

var errMalformed = errors.New(`the database must be like postgres://USER:PASSWORD@HOST/NAME, ` +
	`like "host=HOST user=USER password=PASSWORD dbname=NAME", or the path of an SQLite file that looks like neither`)

func locatePostgres(settings string) (place, error) {
	config, err := pgx.ParseConfig(settings)
	if err != nil {
		return place{}, errMalformed
	}
	// After a slip such as "user= password=secret", the password is part of a value that servers write in their logs.
	values := []string{config.Host, config.User, config.Database}
	values = slices.AppendSeq(values, maps.Values(config.RuntimeParams))
	if slices.ContainsFunc(values, passwordSetting.MatchString) {
		return place{}, errMalformed
	}
	return place{postgres: config}, nil
}

// name returns what messages call the database.
// It has no part of any settings, since a slip can move a password into any of them.
func (p place) name() string {
	switch {
	case p.postgres != nil:
		return "the PostgreSQL database"
	case MayHoldPassword(p.path):
		return "the SQLite database"
	}
	return "the database " + p.path
}

func (p place) connect(ctx context.Context) (*sql.DB, error) {
	if p.postgres != nil {
		return connectPostgres(ctx, p.postgres)
	}
	return connectSQLite(ctx, p.path)
}
