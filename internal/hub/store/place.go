package store

import (
	"context"
	"crypto/tls"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite" // registers the driver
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

// name is for messages. It has no part of any settings, since a slip can move a password into any of them.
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
	if p.postgres == nil {
		return connectSQLite(p.path)
	}
	db := stdlib.OpenDB(*p.postgres, stdlib.OptionAfterConnect(commitSynchronously))
	db.SetMaxOpenConns(16)
	db.SetMaxIdleConns(16)
	err := db.PingContext(ctx)
	if err != nil {
		_ = db.Close() // It has no connection.
		return nil, errors.New(explainWithoutSettings(err))
	}
	return db, nil
}

func commitSynchronously(ctx context.Context, conn *pgx.Conn) error {
	const statement = `SELECT set_config('synchronous_commit', 'on', false)
		WHERE current_setting('synchronous_commit') = 'off'`
	_, err := conn.Exec(ctx, statement)
	return err
}

// refusals explains the codes with which PostgreSQL usually turns a connection away.
var refusals = map[string]string{
	"28000": "it does not know the user, or does not allow it to connect from here",
	"28P01": "the user or the password is wrong",
	"3D000": "it has no database of that name",
	"42501": "the user may not connect to that database",
	"42704": "it does not know one of the settings",
	"53300": "it has too many connections",
	"57P03": "it is starting or stopping",
}

// explainWithoutSettings says why connecting failed. The driver's and the server's own messages quote the settings.
func explainWithoutSettings(err error) string {
	var refusal *pgconn.PgError
	var lookup *net.DNSError
	var certificate *tls.CertificateVerificationError
	var systemError syscall.Errno
	switch {
	case errors.As(err, &refusal):
		reason, known := refusals[refusal.Code]
		if !known {
			reason = "its log says why"
		}
		return fmt.Sprintf("the server refuses with SQLSTATE %s: %s", refusal.Code, reason)
	case errors.As(err, &lookup):
		return "its host's name cannot be resolved"
	case errors.As(err, &certificate):
		return "the server's certificate cannot be verified; check sslmode and sslrootcert"
	case errors.As(err, &systemError):
		return fmt.Sprintf("connecting failed: %v; check the host and the port", systemError)
	}
	return "connecting failed; check the host, the port and sslmode"
}

func connectSQLite(path string) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	_, err = os.Stat(path)
	if err != nil {
		err = createPrivately(path)
	}
	if err != nil {
		return nil, err
	}
	address := url.URL{
		Scheme: "file",
		Path:   "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "_txlock=immediate&_pragma=busy_timeout(30000)&_pragma=journal_mode(WAL)" +
			"&_pragma=synchronous(FULL)&_pragma=trusted_schema(0)",
	}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // Writers then queue in order, where SQLite would have them poll.
	return db, nil
}

// createPrivately makes an empty file. SQLite itself would let every user of the machine read it.
func createPrivately(path string) error {
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}
