package store

import (
	"slices"
	"strconv"
	"strings"
)

// maxFingerprints is how many of its newest fingerprints a user's enrolments
// keep for each plugin, and as many again for challenges.
const maxFingerprints = 100_000

func (tx *Tx) fingerprint(userID, plugin string, value uint64) []byte {
	return tx.hash("fingerprint", userID, plugin, strconv.FormatUint(value, 16))[:10]
}

// lookupSize is fixed, so that there is one statement to compile.
const lookupSize = 32

var selectFingerprints = func() string {
	var places []string
	for i := range lookupSize {
		places = append(places, "$"+strconv.Itoa(i+2))
	}
	return `SELECT hash FROM fingerprints WHERE user_id = $1 AND hash IN (` + strings.Join(places, ", ") + `)`
}()

// CountFingerprints counts how many of the values are remembered.
func (tx *Tx) CountFingerprints(userID, plugin string, values []uint64) (total int, err error) {
	for chunk := range slices.Chunk(values, lookupSize) {
		args, times := make([]any, 1+lookupSize), map[string]int{}
		args[0] = userID
		for i, value := range chunk {
			hash := tx.fingerprint(userID, plugin, value)
			args[1+i] = hash
			times[string(hash)]++
		}
		found, err := all(tx, scanOne[[]byte], selectFingerprints, args...)
		if err != nil {
			return 0, err
		}
		for _, hash := range found {
			total += times[string(hash)]
		}
	}
	return total, nil
}

// RememberFingerprints adds values. Those of challenges never push out those of
// an enrolment.
func (tx *Tx) RememberFingerprints(userID, plugin string, values []uint64, enrolled bool) error {
	var rows [][]any
	for _, value := range values {
		rows = append(rows, []any{userID, tx.fingerprint(userID, plugin, value), enrolled, millis(tx.Now), plugin})
	}
	_, err := tx.execEach(`INSERT INTO fingerprints (user_id, hash, enrolled, seen_at, plugin) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (user_id, hash) DO UPDATE SET enrolled = fingerprints.enrolled OR $3, seen_at = $4`, rows...)
	return err
}

// TrimFingerprints forgets a user's oldest fingerprints, past the limit. One plugin's never push out another's.
func (tx *Tx) TrimFingerprints(userID string) error {
	plugins, err := all(tx, scanOne[string], `SELECT DISTINCT plugin FROM fingerprints WHERE user_id = $1`, userID)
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
