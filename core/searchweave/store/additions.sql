-- What later releases add to format 1. It is run on any store that lacks one of these names.

CREATE TABLE IF NOT EXISTS text_details (text INTEGER PRIMARY KEY, details BLOB NOT NULL, structure BLOB NOT NULL);

CREATE TRIGGER IF NOT EXISTS text_details_removed AFTER DELETE ON texts BEGIN
    DELETE FROM text_details WHERE text = old.number; END;

-- The key is a digest of the provider's name, address and API key, and the capability.
CREATE TABLE IF NOT EXISTS throttles (key TEXT PRIMARY KEY, state TEXT NOT NULL, expires_at REAL NOT NULL);
