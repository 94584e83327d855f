-- Saved text, reusable answers and the spend record.

CREATE TABLE texts (
    number INTEGER PRIMARY KEY,
    id BLOB NOT NULL UNIQUE,
    url TEXT NOT NULL,
    title TEXT NOT NULL,
    provider TEXT NOT NULL,
    total_length INTEGER NOT NULL,
    expires_at REAL NOT NULL,
    leftover INTEGER NOT NULL,
    size INTEGER NOT NULL,
    read_at REAL NOT NULL
);
CREATE INDEX texts_by_expiry ON texts (expires_at);
CREATE INDEX texts_by_eviction ON texts (leftover DESC, read_at);

CREATE TABLE chunks (
    text INTEGER NOT NULL,
    number INTEGER NOT NULL,
    body BLOB NOT NULL,
    PRIMARY KEY (text, number)
);

CREATE TABLE answers (
    number INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    stored_at REAL NOT NULL,
    expires_at REAL NOT NULL,
    body BLOB NOT NULL
);

-- Running totals, so that checking a limit does not scan a table.
CREATE TABLE totals (texts INTEGER NOT NULL, text_bytes INTEGER NOT NULL, answer_bytes INTEGER NOT NULL);
INSERT INTO totals VALUES (0, 0, 0);

CREATE TRIGGER text_added AFTER INSERT ON texts BEGIN
    UPDATE totals SET texts = texts + 1, text_bytes = text_bytes + new.size; END;

CREATE TRIGGER text_removed AFTER DELETE ON texts BEGIN
    DELETE FROM chunks WHERE text = old.number; UPDATE totals SET texts = texts - 1, text_bytes = text_bytes - old.size; END;

CREATE TRIGGER answer_added AFTER INSERT ON answers BEGIN
    UPDATE totals SET answer_bytes = answer_bytes + length(new.body); END;

CREATE TRIGGER answer_removed AFTER DELETE ON answers BEGIN
    UPDATE totals SET answer_bytes = answer_bytes - length(old.body); END;

CREATE TABLE tallies (
    day TEXT NOT NULL,
    provider TEXT NOT NULL,
    calls INTEGER NOT NULL,
    failures INTEGER NOT NULL,
    milliseconds INTEGER NOT NULL,
    spend INTEGER NOT NULL,
    only_found INTEGER NOT NULL,
    PRIMARY KEY (day, provider)
);

CREATE TABLE reservations (id TEXT PRIMARY KEY, day TEXT NOT NULL, amount INTEGER NOT NULL, expires_at REAL NOT NULL);
