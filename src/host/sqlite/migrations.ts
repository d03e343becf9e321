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
  `
  -- Long texts, each once. A row lists the ids of its texts as JSON, and its value may be deflated.
  CREATE TABLE texts (n INTEGER PRIMARY KEY, hash BLOB NOT NULL UNIQUE, refs INTEGER NOT NULL, data BLOB NOT NULL);
  ALTER TABLE rows DROP COLUMN index_keys;
  ALTER TABLE rows ADD COLUMN texts TEXT;

  -- The search index keeps no copy of the words.
  ALTER TABLE search RENAME TO old_search;
  CREATE VIRTUAL TABLE search USING fts5 (words, content = '', contentless_delete = 1, tokenize = 'ascii');
  INSERT INTO search (rowid, words) SELECT rowid, words FROM old_search;
  DROP TABLE old_search;
  `,
  `
  -- Each accepted event, in order. "run" is made of the task and the event's key.
  CREATE TABLE inbox (n INTEGER PRIMARY KEY, task TEXT NOT NULL, run TEXT NOT NULL UNIQUE, at INTEGER NOT NULL);
  CREATE INDEX inbox_by_time ON inbox (task, at);
  -- Those that are no run yet.
  CREATE TABLE waiting (n INTEGER PRIMARY KEY, task TEXT NOT NULL, bytes INTEGER NOT NULL, summary TEXT NOT NULL, payload TEXT NOT NULL);
  CREATE INDEX waiting_by_task ON waiting (task, n, bytes);
  -- The last requests that were filtered out or refused.
  CREATE TABLE declined (n INTEGER PRIMARY KEY, task TEXT NOT NULL, at INTEGER NOT NULL, status TEXT NOT NULL, summary TEXT NOT NULL, reason TEXT NOT NULL);

  CREATE TABLE listeners (
    id TEXT PRIMARY KEY,
    title TEXT NOT NULL,
    config TEXT NOT NULL,
    since INTEGER NOT NULL,
    address TEXT,
    problem TEXT,
    alerted INTEGER NOT NULL DEFAULT 0
  ) WITHOUT ROWID;
  CREATE TABLE cursors (listener TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, UNIQUE (listener, name));

  -- An event from before this time may have run without this file knowing of it.
  CREATE TABLE event_record (complete_since INTEGER NOT NULL);
  INSERT INTO event_record VALUES (CAST(unixepoch('subsec') * 1000 AS INTEGER));
  `,
]
