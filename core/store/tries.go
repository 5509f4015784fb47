package store

// Try is a task that was shown and did not end in a match.
type Try struct {
	ID, SourceID string
	// Debt is its negative evidence.
	Debt float64
}

// Tries lists the tries that stand against a user, on all sources.
func (tx *Tx) Tries(userID string) ([]Try, error) {
	return all(tx, func(scan scanner) (t Try, err error) {
		err = scan(&t.ID, &t.SourceID, &t.Debt)
		return t, err
	}, `SELECT id, source_id, debt FROM tries WHERE source_id IN (SELECT id FROM sources WHERE user_id = $1) ORDER BY id`, userID)
}

// SaveTry charges a try, or updates its debt.
func (tx *Tx) SaveTry(t Try) error {
	return tx.exec(`INSERT INTO tries (id, source_id, debt) VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET debt = $3`,
		t.ID, t.SourceID, t.Debt)
}

// RefundTry takes back one try.
func (tx *Tx) RefundTry(id string) error {
	return tx.exec(`DELETE FROM tries WHERE id = $1`, id)
}

// ClearTries takes back all the tries of one source.
func (tx *Tx) ClearTries(sourceID string) error {
	return tx.exec(`DELETE FROM tries WHERE source_id = $1`, sourceID)
}
