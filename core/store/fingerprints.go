package store

import "strconv"

// maxFingerprints is how many of its newest fingerprints a user's enrolments
// keep for each plugin, and as many again for challenges.
const maxFingerprints = 100_000

func (tx *Tx) fingerprint(userID, plugin string, value uint64) []byte {
	return tx.key.Hash("fingerprint", userID, plugin, strconv.FormatUint(value, 16))[:10]
}

// CountFingerprints counts how many of the values are remembered.
func (tx *Tx) CountFingerprints(userID, plugin string, values []uint64) (int, error) {
	statement, err := tx.sql.PrepareContext(tx.ctx, `SELECT count(*) FROM fingerprints WHERE user_id = $1 AND hash = $2`)
	if err != nil {
		return 0, err
	}
	defer statement.Close()
	total := 0
	for _, value := range values {
		var n int
		if err := statement.QueryRowContext(tx.ctx, userID, tx.fingerprint(userID, plugin, value)).Scan(&n); err != nil {
			return 0, err
		}
		total += n
	}
	return total, nil
}

// RememberFingerprints adds values. Those of challenges never push out those of
// an enrolment.
func (tx *Tx) RememberFingerprints(userID, plugin string, values []uint64, enrolled bool) error {
	statement, err := tx.sql.PrepareContext(tx.ctx, `INSERT INTO fingerprints (user_id, hash, enrolled, seen_at, plugin) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (user_id, hash) DO UPDATE SET enrolled = fingerprints.enrolled OR $3, seen_at = $4`)
	if err != nil {
		return err
	}
	defer statement.Close()
	for _, value := range values {
		if _, err := statement.ExecContext(tx.ctx, userID, tx.fingerprint(userID, plugin, value), enrolled, millis(tx.Now), plugin); err != nil {
			return err
		}
	}
	return nil
}

// TrimFingerprints forgets a user's oldest fingerprints, past the limit. One plugin's never push out another's.
func (tx *Tx) TrimFingerprints(userID string) error {
	plugins, err := all(tx, func(scan scanner) (plugin string, err error) {
		err = scan(&plugin)
		return plugin, err
	}, `SELECT DISTINCT plugin FROM fingerprints WHERE user_id = $1`, userID)
	if err != nil {
		return err
	}
	for _, plugin := range plugins {
		for _, enrolled := range []bool{false, true} {
			if err := tx.exec(`DELETE FROM fingerprints WHERE user_id = $1 AND plugin = $2 AND enrolled = $3 AND seen_at <
				(SELECT seen_at FROM fingerprints WHERE user_id = $1 AND plugin = $2 AND enrolled = $3 ORDER BY seen_at DESC LIMIT 1 OFFSET $4)`,
				userID, plugin, enrolled, maxFingerprints); err != nil {
				return err
			}
		}
	}
	return nil
}

// DeleteFingerprints forgets all of a user's fingerprints.
func (tx *Tx) DeleteFingerprints(userID string) error {
	return tx.exec(`DELETE FROM fingerprints WHERE user_id = $1`, userID)
}
