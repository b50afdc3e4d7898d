/** One row for each request of the builtin runner. `source` is the digest of the document that it was built from. */
export const REQUESTS_SCHEMA = `
CREATE TABLE requests (
  run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE, number INTEGER NOT NULL, data TEXT NOT NULL,
  source TEXT NOT NULL,
  PRIMARY KEY (run, number)
) WITHOUT ROWID;
`;
