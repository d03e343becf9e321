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
]
