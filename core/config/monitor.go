package config

import (
	"cmp"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"time"
)

const maxDrain = time.Minute

var logLevels = map[string]slog.Level{"debug": slog.LevelDebug, "info": slog.LevelInfo, "warn": slog.LevelWarn, "error": slog.LevelError}

// Monitor is the [monitor] table.
type Monitor struct {
	// Listen is the address of the metrics and the health checks. Without it there are none.
	Listen string `toml:"listen"`
	// Drain is how long a server that is told to stop goes on serving, for a load
	// balancer to see that it is not ready.
	Drain     Duration `toml:"drain"`
	LogFormat string   `toml:"log_format"`
	LogLevel  string   `toml:"log_level"`
}

// Level is the least that is logged.
func (m Monitor) Level() slog.Level { return logLevels[m.LogLevel] }

func (c *Config) fillInMonitor() {
	m := &c.Monitor
	m.LogFormat, m.LogLevel = strings.ToLower(cmp.Or(m.LogFormat, "text")), strings.ToLower(cmp.Or(m.LogLevel, "info"))
}

func (c *Config) checkMonitor() []error {
	m, monitor := mistakes{config: c, table: "monitor."}, c.Monitor
	if monitor.Listen != "" {
		_, port, err := net.SplitHostPort(monitor.Listen)
		if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
			m.add("listen", `monitor.listen %q must be ADDRESS:PORT, such as "127.0.0.1:8471"`, monitor.Listen)
		} else if monitor.Listen == c.Listen && port != "0" {
			m.add("listen", "monitor.listen is the address that browsers reach\nhint: give it a port of its own")
		}
	}
	if m.checkDuration("drain", monitor.Drain, 0); monitor.Drain.Duration > maxDrain {
		m.add("drain", "drain must be a minute or less")
	}
	if monitor.LogFormat != "text" && monitor.LogFormat != "json" {
		m.add("log_format", "log_format is %q, and must be text or json", monitor.LogFormat)
	}
	if _, known := logLevels[monitor.LogLevel]; !known {
		m.add("log_level", "log_level is %q, and must be debug, info, warn or error", monitor.LogLevel)
	}
	return m.found
}
