package store

import (
	"context"
	"database/sql"
	"fmt"
)

// migrations lead from an empty database to each format version in turn.
// What a released one does must never change: add another.
var migrations = []string{version1, version2, version3}

// In these tables, times are Unix nanoseconds, except that tokens.created_at is in seconds.
// A column called content holds the JSON of a type of package api or users, except in chunks.
const version1 = `
CREATE TABLE projects (name TEXT PRIMARY KEY, public BOOLEAN NOT NULL);
CREATE TABLE shares (project TEXT NOT NULL, reader TEXT NOT NULL, PRIMARY KEY (reader, project));
CREATE TABLE tokens (hash TEXT PRIMARY KEY, project TEXT NOT NULL, access TEXT NOT NULL, ` +
	`label TEXT NOT NULL, created_at BIGINT NOT NULL);
CREATE TABLE runs (
	project TEXT NOT NULL, id TEXT NOT NULL, format_version BIGINT NOT NULL,
	suite TEXT NOT NULL, line TEXT NOT NULL, started_at BIGINT NOT NULL, failed BOOLEAN NOT NULL,
	run BYTEA NOT NULL, files BYTEA NOT NULL, details BYTEA NOT NULL, PRIMARY KEY (project, id));
CREATE INDEX runs_by_suite ON runs (project, suite, started_at);
CREATE INDEX runs_by_line ON runs (project, suite, line, started_at);
CREATE TABLE layers (project TEXT NOT NULL, digest TEXT NOT NULL, size BIGINT NOT NULL, ` +
	`stored_at BIGINT NOT NULL, PRIMARY KEY (project, digest));
CREATE TABLE chunks (project TEXT NOT NULL, digest TEXT NOT NULL, start BIGINT NOT NULL, ` +
	`content BYTEA NOT NULL, PRIMARY KEY (project, digest, start));
CREATE TABLE environments (project TEXT NOT NULL, top TEXT NOT NULL, id TEXT NOT NULL, ` +
	`stored_at BIGINT NOT NULL, content BYTEA NOT NULL, PRIMARY KEY (project, top, id));
CREATE TABLE results (project TEXT NOT NULL, fingerprint TEXT NOT NULL, stored_at BIGINT NOT NULL, ` +
	`content BYTEA NOT NULL, PRIMARY KEY (project, fingerprint));
CREATE TABLE uses (provider TEXT NOT NULL, project TEXT NOT NULL, fingerprint TEXT NOT NULL, ` +
	`PRIMARY KEY (provider, project, fingerprint));
CREATE TABLE coverage (provider TEXT NOT NULL, project TEXT NOT NULL, component TEXT NOT NULL, ` +
	`commit_id TEXT NOT NULL, content BYTEA NOT NULL, PRIMARY KEY (provider, project, component))`

const version2 = `
CREATE TABLE revoked_tokens (
	hash TEXT PRIMARY KEY, project TEXT NOT NULL, access TEXT NOT NULL, revoked_at BIGINT NOT NULL)`

// The table traced_runs lists the runs whose traces are held. Several runs may name one trace.
const version3 = `
CREATE TABLE traces (project TEXT NOT NULL, id TEXT NOT NULL, content BYTEA NOT NULL, PRIMARY KEY (project, id));
CREATE TABLE traced_runs (
	project TEXT NOT NULL, id TEXT NOT NULL, trace TEXT NOT NULL, bytes BIGINT NOT NULL, PRIMARY KEY (project, id))`

// migrationLock is an arbitrary number that every hub uses for PostgreSQL's lock.
const migrationLock = 1667855222

// migrate applies the migrations that a database lacks, and refuses one that has more.
func migrate(ctx context.Context, tx *sql.Tx, place place, migrations []string) error {
	// Several hubs may start at once. In SQLite, the transaction already has the only lock.
	if place.postgres != nil {
		if _, err := tx.ExecContext(ctx, fmt.Sprintf("SELECT pg_advisory_xact_lock(%d)", migrationLock)); err != nil {
			return err
		}
	}
	current, err := readFormatVersion(ctx, tx)
	if err != nil {
		return err
	}
	if current > len(migrations) {
		const message = "it has format version %d, and this release reads up to %d; upgrade cisave-hub"
		return fmt.Errorf(message, current, len(migrations))
	}

	for version := current + 1; version <= len(migrations); version++ {
		statements := fmt.Sprintf("%s; INSERT INTO cisave_hub_format VALUES (%d)", migrations[version-1], version)
		if _, err := tx.ExecContext(ctx, statements); err != nil {
			const message = "migrating to format version %d, which needs a database of the hub's own: %w"
			return fmt.Errorf(message, version, err)
		}
	}
	return nil
}

// readFormatVersion returns zero for an empty database, in which it makes the table of versions.
func readFormatVersion(ctx context.Context, tx *sql.Tx) (int, error) {
	const create = "CREATE TABLE IF NOT EXISTS cisave_hub_format (version BIGINT NOT NULL)"
	if _, err := tx.ExecContext(ctx, create); err != nil {
		return 0, err
	}
	var version int
	err := tx.QueryRowContext(ctx, "SELECT coalesce(max(version), 0) FROM cisave_hub_format").Scan(&version)
	return version, err
}
