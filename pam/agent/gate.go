package agent

import (
	"maps"
	"sync"

	"golang.org/x/time/rate"
)

// What an account other than root may ask of one socket.
const (
	openPerUID, openInAll = 4, 128
	perSecond, burst      = 1, 30
)

// gate limits connections by uid.
type gate struct {
	mu    sync.Mutex
	uids  map[uint32]*visitor
	total int
}

type visitor struct {
	*rate.Limiter
	open int
}

func newGate() *gate { return &gate{uids: map[uint32]*visitor{}} }

// enter returns nil for a connection that is one too many. One account can have thousands
// of subordinate uids, so those who are seated at a desktop get in beyond the total.
func (g *gate) enter(uid uint32, seated func(uint32) bool) (leave func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	v := g.uids[uid]
	if v == nil {
		maps.DeleteFunc(g.uids, func(_ uint32, v *visitor) bool { return v.open == 0 && v.Tokens() >= burst })
		v = &visitor{Limiter: rate.NewLimiter(perSecond, burst)}
		g.uids[uid] = v
	}
	if v.open == openPerUID || g.total >= openInAll && !seated(uid) || !v.Allow() {
		return nil
	}
	v.open, g.total = v.open+1, g.total+1
	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		v.open, g.total = v.open-1, g.total-1
	}
}
