package server

import (
	"crypto/sha256"
	"net/http"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/tacit-auth/tacit/pam/api"
	"github.com/tacit-auth/tacit/web"
)

// Calls a second, at each replica. A host's evidence is counted apart from its
// other calls, so that it cannot use up a login's share.
const (
	hostRate, hostBurst         = 50, 500
	evidenceRate, evidenceBurst = 20, 200
	// Only the calls that fail count against an address: one can be a whole fleet's.
	strangerRate, strangerBurst = 2, 60
)

type credentialID [sha256.Size]byte

// Limits bounds the calls of each host that has been seen, and of everyone else by
// their address. Strangers thus cannot shut out a host beside them that has called before.
type Limits struct {
	hosts     sync.Map // of *hostLimits by credentialID
	addresses *web.ByAddress[*rate.Limiter]
}

type hostLimits struct{ evidence, others *rate.Limiter }

// NewLimits returns limits that know no host yet. They should outlast a reload.
func NewLimits() *Limits {
	return &Limits{addresses: web.NewByAddress(func() *rate.Limiter { return rate.NewLimiter(strangerRate, strangerBurst) })}
}

func (l *Limits) admit(id credentialID, r *http.Request) bool {
	host, known := l.hosts.Load(id)
	switch {
	case !known:
		return l.addresses.For(r).Tokens() >= 1
	case r.URL.Path == api.EvidencePath:
		return host.(*hostLimits).evidence.Allow()
	case r.URL.Path == api.OfflinePath: // A report can add many records, and can wait.
		return host.(*hostLimits).evidence.AllowN(time.Now(), evidenceRate)
	}
	return host.(*hostLimits).others.Allow()
}

func (l *Limits) know(id credentialID) {
	if _, known := l.hosts.Load(id); !known {
		l.hosts.LoadOrStore(id, &hostLimits{rate.NewLimiter(evidenceRate, evidenceBurst), rate.NewLimiter(hostRate, hostBurst)})
	}
}

func (l *Limits) fail(id credentialID, r *http.Request) {
	l.hosts.Delete(id)
	l.addresses.For(r).Allow()
}
