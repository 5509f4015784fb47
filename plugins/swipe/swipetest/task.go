package swipetest

import (
	"github.com/tacit-auth/tacit/plugins/sdk"
	"github.com/tacit-auth/tacit/plugins/swipe/stroke"
)

// TaskOf returns the directions of a recording's strokes: the task that it answers.
func TaskOf(events []sdk.TouchEvent) []sdk.Direction {
	var directions []sdk.Direction
	for _, s := range stroke.Cut(sdk.Events{Touch: events}) {
		if direction := sdk.SwipeDirection(s.Chord()); direction != sdk.NoDirection {
			directions = append(directions, direction)
		}
	}
	return directions
}
