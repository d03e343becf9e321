/** A file's `user_version` counts the entries applied to it. Add entries; never edit one. */
export const MIGRATIONS = [
  `
  CREATE TABLE profile (
    rev INTEGER NOT NULL,
    owner TEXT,
    state TEXT NOT NULL,
    shipped INTEGER NOT NULL
  );
  INSERT INTO profile VALUES (0, NULL, 'current', 0);

  -- The value comes last, so that reading the other columns never walks a long one.
  CREATE TABLE rows (
    n INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    tbl TEXT NOT NULL,
    rev INTEGER NOT NULL,
    searchable_at INTEGER,
    index_keys TEXT NOT NULL,
    value TEXT NOT NULL
  );
  CREATE INDEX rows_by_time ON rows (searchable_at) WHERE searchable_at IS NOT NULL;
  CREATE TABLE index_keys (key TEXT PRIMARY KEY, n INTEGER NOT NULL) WITHOUT ROWID;

  -- Text arrives already split into tokens, so the tokenizer only has to find the spaces.
  CREATE VIRTUAL TABLE search USING fts5 (words, columnsize = 0, tokenize = 'ascii');

  CREATE TABLE actions (key TEXT PRIMARY KEY, holder TEXT, started_at INTEGER, result TEXT);
  `,
  `
  -- An action intended after this time, and with no row, never began. An earlier one may have.
  CREATE TABLE action_record (complete_since INTEGER NOT NULL);
  INSERT INTO action_record VALUES (unixepoch('subsec') * 1000);
  `,
]
