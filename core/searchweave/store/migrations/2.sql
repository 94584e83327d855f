-- A store of format 1 has the first two tables and the trigger if 0.2.0 has used it, and not if only 0.1.0 has.

-- Apart from `texts`, since every read updates that row and these values can be large.
CREATE TABLE IF NOT EXISTS text_details (text INTEGER PRIMARY KEY, details BLOB NOT NULL, structure BLOB NOT NULL);

-- The key is a digest of whose the throttle is, such as a provider's name, address and API key.
CREATE TABLE IF NOT EXISTS throttles (key TEXT PRIMARY KEY, state TEXT NOT NULL, expires_at REAL NOT NULL);

CREATE TRIGGER IF NOT EXISTS text_details_removed AFTER DELETE ON texts BEGIN
    DELETE FROM text_details WHERE text = old.number; END;

-- These were short holds on a budget, and never part of the spend record.
DROP TABLE reservations;

-- The named callers' shares of `tallies`.
CREATE TABLE caller_tallies (
    day TEXT NOT NULL,
    caller TEXT NOT NULL,
    calls INTEGER NOT NULL,
    failures INTEGER NOT NULL,
    milliseconds INTEGER NOT NULL,
    spend INTEGER NOT NULL,
    only_found INTEGER NOT NULL,
    PRIMARY KEY (day, caller)
);

-- Each record is JSON, and holds a token's hash but never the token.
CREATE TABLE tokens (name TEXT PRIMARY KEY, record TEXT NOT NULL, used_at REAL);
