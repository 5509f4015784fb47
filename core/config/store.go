package config

import (
	"time"

	"github.com/tacit-auth/tacit/core/store"
	"github.com/tacit-auth/tacit/core/store/database"
)

// leastRetention keeps "30m", meant as months, from erasing the log.
const leastRetention = 24 * time.Hour

// Store says where the store is.
func (c *Config) Store() store.Options {
	return store.Options{Database: c.Database, Dir: c.Data, KeyFile: c.KeyFile, AuditRetention: c.AuditRetention.Duration}
}

func (c *Config) checkStore() []error {
	m := mistakes{config: c}
	m.checkDuration("audit_retention", c.AuditRetention, leastRetention)
	// An empty one is what a template leaves of a missing secret, and would start a second store.
	if c.lines["database"] != 0 {
		if _, err := database.ParseURL(c.Database); err != nil {
			m.add("database", "database: %w", err)
		}
	}
	return m.found
}
