package store

import (
	"context"
	"crypto/tls"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"syscall"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

const postgresConnections = 16

func connectPostgres(ctx context.Context, config *pgx.ConnConfig) (*sql.DB, error) {
	db := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(commitSynchronously))
	db.SetMaxOpenConns(postgresConnections)
	db.SetMaxIdleConns(postgresConnections)
	if err := db.PingContext(ctx); err != nil {
		_ = db.Close() // It has no connection.
		return nil, errors.New(explainWithoutSettings(err))
	}
	return db, nil
}

// commitSynchronously overrides a server that would acknowledge a write before it is on disk.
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
