// Package guard tells a person's fresh answer from a replay, a script, or a
// recording that ignores the task.
package guard

import (
	"fmt"

	"github.com/tacit-auth/tacit/plugins/sdk"
	"github.com/tacit-auth/tacit/plugins/swipe/stroke"
)

const (
	// leastAnswers must be given before a task counts as followed. Strokes that
	// were recorded for another task answer the first few by luck.
	leastAnswers = 8
	// slips is how many wrong strokes anyone may make, besides one for every two answers.
	slips = 4
)

// Answers follows a task as the page does. Its zero value is the start.
type Answers struct {
	Right, Wrong uint32
}

// Take reports whether the stroke answers the direction that is being asked for.
// Taps, and strokes after the last answer, count neither way.
func (a *Answers) Take(asked []sdk.Direction, s stroke.Stroke) bool {
	direction := sdk.SwipeDirection(s.Chord())
	switch {
	case direction == sdk.NoDirection || int(a.Right) >= len(asked) || a.Refusal() != "":
		return false
	case direction != asked[a.Right]:
		a.Wrong++
		return false
	}
	a.Right++
	return true
}

// Followed reports whether luck no longer explains the answers.
func (a Answers) Followed(asked []sdk.Direction) bool {
	return int(a.Right) >= min(leastAnswers, len(asked))+int(a.Wrong)
}

// Refusal says why the strokes do not answer the task, and is otherwise empty.
// Once given, it stays.
func (a Answers) Refusal() string {
	if a.Wrong <= slips+a.Right/2 {
		return ""
	}
	return fmt.Sprintf("the task was not followed: %d of %d swipes went the wrong way", a.Wrong, a.Wrong+a.Right)
}
