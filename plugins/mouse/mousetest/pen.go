package mousetest

import (
	"math"

	"github.com/tacit-auth/tacit/plugins/sdk"
)

const pollMs = 1000.0 / 60

// pen writes events as a browser reports them: in whole pixels and milliseconds,
// and only when something changes.
type pen struct {
	t      float64
	at     complex128
	events []sdk.MouseEvent
}

func (p *pen) move(t float64, to complex128) {
	if to = complex(max(0, math.Round(real(to))), max(0, math.Round(imag(to)))); to != p.at {
		p.t, p.at = t, to
		p.write(sdk.Move, sdk.NoButton)
	}
}

func (p *pen) click(dwell, hold float64) {
	p.t += dwell
	p.write(sdk.Down, sdk.Left)
	p.t += hold
	p.write(sdk.Up, sdk.Left)
}

func (p *pen) write(action sdk.Action, button sdk.Button) {
	p.events = append(p.events, sdk.MouseEvent{T: math.Round(p.t), X: real(p.at), Y: imag(p.at), Action: action, Button: button})
}
